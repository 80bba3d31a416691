// The lists of products and coupons, with their stock.

import { param } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { picked, searchBox, viewPicker } from '../lib/filters.js';
import { may } from '../lib/grants.js';
import { list, pageOf } from '../lib/list.js';
import { badge, empty, linkTo, meter, number, table } from '../lib/parts.js';
import { actions, createProduct, mayStock } from './goods-actions.js';
import { locksCard } from './locks.js';
import { rateCard } from './rate.js';

const few = 10; // units, at or below which something is nearly sold out

/** @type {Shelf} */
export const products = {
  name: 'products', title: 'Products', open: 'On sale', sold: 'Sold', gone: 'Sold out', takers: 'orders', none: 'No products yet',
};

/** @type {Shelf} */
export const coupons = {
  name: 'coupons', title: 'Coupons', open: 'Open', sold: 'Claimed', gone: 'All claimed', takers: 'claims', none: 'No coupons yet',
};

/** @type {(shelf: Shelf, goods: Goods) => Child} */
function saleBadge(shelf, goods) {
  if (!goods.published) return badge('warn', 'Paused');
  if (Date.parse(goods.starts_at ?? '') > Date.now()) return badge('plain', 'Not started');
  if (Date.parse(goods.ends_at ?? '') <= Date.now()) return badge('plain', 'Ended');
  if (!goods.stock) return badge('bad', shelf.gone);
  return goods.stock <= few ? badge('warn', 'Few left') : badge('good', shelf.open);
}

/** @type {(shelf: Shelf, goods: Goods) => Child} */
export const status = (shelf, goods) =>
  h('span', { class: 'badges' }, saleBadge(shelf, goods), goods.shortfall > 0 && badge('bad', `${number(goods.shortfall)} short`));

/** @type {(caller: Caller, shelf: Shelf) => (Column<Goods> | false)[]} */
const columns = (caller, shelf) => [
  { title: 'Name', kind: 'lead', cell: (g) => [linkTo(shelf.name, { id: g.id }, g.name), h('code', null, g.id)] },
  { title: 'Status', kind: 'state', cell: (g) => status(shelf, g) },
  { title: 'Share left', kind: 'gauge', cell: (g) => meter(g.stock + g.held + g.sold, ['left', g.stock], ['held', g.held]) },
  { title: 'Available', kind: 'number key', cell: (g) => number(g.stock) },
  shelf === products && { title: 'Held', kind: 'number', cell: (g) => number(g.held) },
  { title: shelf.sold, kind: 'number', cell: (g) => number(g.sold) },
  mayStock(caller, shelf) && { title: 'Actions', kind: 'actions', cell: (g) => actions(caller, shelf, g) },
];

/** @param {Shelf} shelf */
const viewsOf = (shelf) => [
  { value: '', text: `All ${shelf.name}` },
  { value: 'low', text: `${shelf === products ? 'Nearly sold out' : 'Nearly all claimed'} (${few} or fewer)`, query: { stock_at_most: few } },
  ...(shelf === products ? [{ value: 'short', text: 'With a shortfall', query: { shortfall: true } }] : []),
];

/** @param {Shelf} shelf */
function none(shelf) {
  if (param('show')) return empty(`No ${shelf.name} match`, `Choose “All ${shelf.name}” to see the rest.`);
  return param('q') ? empty(`No id begins with “${param('q')}”`, 'Capital letters matter.') : empty(shelf.none);
}

/** @type {(shelf: Shelf) => Page} */
export const shelfPage = (shelf) => ({ caller, signal }) => [
  h('h1', { class: 'unseen' }, shelf.title),
  shelf === products && may(caller, 'seeActivity') && h('div', { class: 'activity' }, rateCard(signal), locksCard(signal)),
  list({
    signal,
    title: shelf.title,
    tools: [
      searchBox('q', 'Search by id'),
      viewPicker(viewsOf(shelf)),
      shelf === products && mayStock(caller, shelf) && h('button', { class: 'primary', onclick: createProduct }, 'New product'),
    ],
    load: (cursor) => pageOf(`v1/${shelf.name}`, shelf.name, { prefix: param('q'), ...picked(viewsOf(shelf))?.query }, cursor),
    draw: (/** @type {Goods[]} */ rows) => table(columns(caller, shelf), rows, (g) => g.id),
    none: () => none(shelf),
  }),
];
