// Products and coupons with their stock, and what an admin can do to them.

import { pathOf } from '../lib/api.js';
import { change, field } from '../lib/change.js';
import { h } from '../lib/dom.js';
import { list } from '../lib/list.js';
import { badge, linkTo, meter, number, table } from '../lib/parts.js';
import { locksCard } from './locks.js';
import { rateCard } from './rate.js';

export const products = {
  name: 'products', title: 'Products', open: 'On sale', sold: 'Sold', gone: 'Sold out', takers: 'orders',
  none: ['No products yet', 'Bring in a catalogue with “inventory import FILE”, or POST one to /v1/products.'],
};

export const coupons = {
  name: 'coupons', title: 'Coupons', open: 'Open', sold: 'Claimed', gone: 'All claimed', takers: 'claims',
  none: ['No coupons yet', 'POST one to /v1/coupons.'],
};

export function status(shelf, goods) {
  if (!goods.published) return badge('warn', 'Paused');
  if (Date.parse(goods.starts_at) > Date.now()) return badge('plain', 'Not started');
  if (Date.parse(goods.ends_at) <= Date.now()) return badge('plain', 'Ended');
  return goods.stock ? badge('good', shelf.open) : badge('bad', shelf.gone);
}

const restock = (shelf, goods) => change({
  title: `Restock “${goods.name}”`,
  text: `The units are added to whatever is left of ${goods.id}, and the ledger records it.`,
  fields: [
    field('Units to add', { name: 'units', type: 'number', min: 1, max: 1e12, required: true }),
    field('Reason (optional)', { name: 'reason', maxlength: 1000 }),
  ],
  verb: 'Restock',
  request: ({ units, reason }) => ({ path: `${pathOf(shelf.name, goods.id)}/adjustments`, body: { delta: Number(units), reason } }),
  done: (after) => `Restocked ${after.name}: ${number(after.stock)} available.`,
});

const toggleVerb = (goods) => (goods.published ? 'Pause' : 'Resume');

const toggle = (shelf, goods) => change({
  title: `${toggleVerb(goods)} “${goods.name}”?`,
  text: `Every replica ${goods.published ? 'refuses' : 'takes'} new ${shelf.takers} for ${goods.id} from that moment.`,
  verb: toggleVerb(goods),
  request: () => ({ method: 'PATCH', path: pathOf(shelf.name, goods.id), body: { published: !goods.published } }),
  done: (after) => `${after.published ? 'Resumed' : 'Paused'} ${after.name}.`,
});

export const actions = (shelf, goods) => [['Restock', restock], [toggleVerb(goods), toggle]].map(([verb, act]) =>
  h('button', { 'aria-label': `${verb} ${goods.id}`, onclick: () => act(shelf, goods) }, verb));

const columns = (shelf, admin) => [
  {
    title: 'Name', kind: 'lead',
    cell: (g) => [admin ? linkTo(shelf.name, g.id, g.name) : h('strong', null, g.name), h('code', null, g.id)],
  },
  { title: 'Status', kind: 'state', cell: (g) => status(shelf, g) },
  { title: 'Share left', kind: 'gauge', cell: (g) => meter(g.stock + g.held + g.sold, ['left', g.stock], ['held', g.held]) },
  { title: 'Available', kind: 'number key', cell: (g) => number(g.stock) },
  shelf === products && { title: 'Held', kind: 'number', cell: (g) => number(g.held) },
  { title: shelf.sold, kind: 'number', cell: (g) => number(g.sold) },
  admin && { title: 'Actions', kind: 'actions', cell: (g) => actions(shelf, g) },
].filter(Boolean);

export const shelfPage = (shelf) => ({ caller, signal }) => [
  h('h1', { class: 'unseen' }, shelf.title),
  caller.admin && shelf === products && h('div', { class: 'activity' }, rateCard(signal), locksCard(signal)),
  list({
    signal, name: shelf.name, title: shelf.title, none: shelf.none, search: true,
    draw: (rows) => table(columns(shelf, caller.admin), rows, (g) => g.id),
  }),
];
