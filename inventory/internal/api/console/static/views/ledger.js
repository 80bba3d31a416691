// One product or coupon, with its ledger, newest first.

import { param } from '../lib/address.js';
import { get, pathOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { picked, searchBox, viewPicker } from '../lib/filters.js';
import { may } from '../lib/grants.js';
import { list, pageOf } from '../lib/list.js';
import { live } from '../lib/live.js';
import { backTo, empty, linkTo, number, stat, table, time } from '../lib/parts.js';
import { actions } from './goods-actions.js';
import { products, status } from './goods.js';

const every = 2000;

const signed = new Intl.NumberFormat(undefined, { signDisplay: 'exceptZero' }).format;
/** @param {number} n */
const delta = (n) => (n ? signed(n) : h('span', { class: 'muted' }, '–'));

/** @type {Record<string, string>} */
const names = { paused: 'Paused', published: 'Resumed', expired: 'Hold ran out' };

/** @param {Entry} entry */
function nameOf({ kind, reason = '', change }) {
  if (kind === 'adjusted') return change.stock - change.shortfall > 0 ? 'Stock added' : 'Stock lowered';
  return names[kind === 'edited' ? reason : kind] ?? kind.charAt(0).toUpperCase() + kind.slice(1);
}

/** @param {Entry} e */
const what = (e) => [
  h('strong', { class: 'kind' }, nameOf(e)),
  e.change.shortfall !== 0 && h('small', { class: 'bad' }, `Shortfall ${signed(e.change.shortfall)}`),
  e.kind !== 'edited' && e.reason && h('small', null, e.reason),
  e.order_id && h('small', null, linkTo('orders', { q: e.order_id }, 'See the order')),
];

/** @type {(shelf: Shelf) => (Column<Entry> | false)[]} */
const columns = (shelf) => [
  { title: 'Change', kind: 'lead', cell: what },
  { title: 'When', kind: 'wide when', cell: (e) => [h('span', { class: 'muted' }, time(e.at)), e.actor && h('small', null, 'by ', h('b', null, e.actor))] },
  { title: 'Available', kind: 'number', cell: (e) => delta(e.change.stock) },
  shelf === products && { title: 'Held', kind: 'number', cell: (e) => delta(e.change.held) },
  { title: shelf.sold, kind: 'number', cell: (e) => delta(e.change.sold) },
  { title: 'Left after', kind: 'number key', cell: (e) => number(e.stock) },
];

/** @param {Shelf} shelf */
const viewsOf = (shelf) => [
  { value: '', text: 'All changes' },
  { value: 'stock', text: 'Restocks and counts', query: { kind: ['created', 'adjusted'] } },
  { value: 'edits', text: 'Pauses and edits', query: { kind: 'edited' } },
  ...(shelf === products ? [
    { value: 'orders', text: 'Orders', query: { kind: ['ordered', 'confirmed'] } },
    { value: 'cancelled', text: 'Cancelled or ran out', query: { kind: ['cancelled', 'expired'] } },
    { value: 'returns', text: 'Returns', query: { kind: 'returned' } },
  ] : [
    { value: 'claims', text: 'Claims', query: { kind: 'claimed' } },
    { value: 'revoked', text: 'Revoked claims', query: { kind: 'revoked' } },
  ]),
];

/** @type {(caller: Caller, shelf: Shelf, goods: Goods) => Child} */
const summary = (caller, shelf, goods) => [
  h('header', null,
    h('div', { class: 'title' }, h('h1', null, goods.name), h('code', null, goods.id), ' ', status(shelf, goods)),
    h('div', { class: 'actions' }, actions(caller, shelf, goods))),
  h('dl', { class: 'stats' },
    stat('Available', number(goods.stock)), shelf === products && stat('Held', number(goods.held)), stat(shelf.sold, number(goods.sold)),
    goods.per_user_limit !== undefined && stat('Most for one user', number(goods.per_user_limit))),
  goods.shortfall > 0 && h('p', { class: 'problem' },
    `Buyers are owed ${number(goods.shortfall)} more than the last count found. Nothing is sold until a restock or a cancelled order makes that up.`),
];

/** @type {(shelf: Shelf) => Page} */
export const ledgerPage = (shelf) => ({ caller, id, signal }) => {
  const path = pathOf(shelf.name, id);
  return [
    backTo(shelf.name, shelf.title),
    h('section', { class: 'card' }, live({ signal, load: () => get(path), draw: (/** @type {Goods} */ g) => summary(caller, shelf, g) }).element),
    may(caller, 'seeLedger') && list({
      signal,
      every,
      title: 'Ledger, newest first',
      tools: [caller.name && searchBox('by', 'Who did it'), viewPicker(viewsOf(shelf))],
      load: (cursor) => pageOf(`${path}/ledger`, 'entries', { newest_first: true, actor: param('by'), ...picked(viewsOf(shelf))?.query }, cursor),
      draw: (/** @type {Entry[]} */ rows) => table(columns(shelf), rows, (e) => e.version),
      none: () => empty('No changes match', param('by') && 'Give the whole name. Capital letters matter.'),
    }),
  ];
};
