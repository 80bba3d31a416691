// One product or coupon, with its ledger, newest first.

import { get, pathOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { live } from '../lib/live.js';
import { backTo, card, number, pager, stat, table, time } from '../lib/parts.js';
import { actions, status } from './goods.js';

const pageSize = 20;

const signed = new Intl.NumberFormat(undefined, { signDisplay: 'exceptZero' }).format;
const delta = (n) => (n ? signed(n) : h('span', { class: 'muted' }, '–'));

const columns = (shelf) => [
  {
    title: 'Change', kind: 'lead',
    cell: (e) => [h('strong', { class: 'kind' }, e.kind), e.reason ? h('small', null, e.reason) : h('code', null, e.order_id ?? e.claim_id)],
  },
  { title: 'When', kind: 'wide muted', cell: (e) => time(e.at) },
  { title: 'Available', kind: 'number', cell: (e) => delta(e.change.stock) },
  { title: 'Held', kind: 'number', cell: (e) => delta(e.change.held) },
  { title: shelf.sold, kind: 'number', cell: (e) => delta(e.change.sold) },
  { title: 'Left after', kind: 'number key', cell: (e) => number(e.stock) },
];

const summary = (shelf, goods) => h('section', { class: 'card' },
  h('header', null,
    h('div', { class: 'title' }, h('h1', null, goods.name), h('code', null, goods.id), ' ', status(shelf, goods)),
    h('div', { class: 'actions' }, actions(shelf, goods))),
  h('dl', { class: 'stats' },
    stat('Available', number(goods.stock)), stat('Held', number(goods.held)), stat(shelf.sold, number(goods.sold)),
    goods.per_user_limit && stat('Limit a user', number(goods.per_user_limit))));

export const ledgerPage = (shelf) => ({ id, signal }) => {
  const path = pathOf(shelf.name, id);
  let pinned = null; // the newest version in view, or null to follow the sale

  async function load() {
    const goods = await get(path);
    const newest = pinned ?? goods.version;
    const after = Math.max(newest - pageSize, 0);
    const { entries } = await get(`${path}/ledger`, { after, limit: newest - after });
    return { goods, newest, after, entries: entries.reverse() };
  }

  const turnTo = (version) => () => {
    pinned = version;
    view.refresh();
  };
  const draw = ({ goods, newest, after, entries }) => h('div', { class: 'page' },
    summary(shelf, goods),
    card('Ledger', h('span', { class: 'muted' }, 'Newest first'),
      table(columns(shelf), entries, (e) => e.version),
      pager(`${number(after + 1)}–${number(newest)} of ${number(goods.version)}`,
        ['Latest', pinned && turnTo(null)],
        ['Newer', pinned && turnTo(newest + pageSize < goods.version ? newest + pageSize : null)],
        ['Older', after && turnTo(after)])));

  const view = live({ signal, load, draw });
  return [backTo(shelf.name, shelf.title), view.element];
};
