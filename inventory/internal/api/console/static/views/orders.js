// Finds an order by its id or reference, to cancel or return it.

import { param } from '../lib/address.js';
import { byId, get, pathOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { searchBox } from '../lib/filters.js';
import { may } from '../lib/grants.js';
import { list, pageOf } from '../lib/list.js';
import { badge, empty, linkTo, number, table, time } from '../lib/parts.js';
import { problemOf } from '../lib/problem.js';
import { orderActions } from './order-actions.js';

/** @typedef {Item & { name: string }} NamedItem */
/** @typedef {Omit<Order, 'items'> & { items: NamedItem[] }} NamedOrder */

const orderId = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** @type {(id: string) => Promise<Order[]>} */
const withId = (id) => get(pathOf('orders', id.toLowerCase())).then((order) => [/** @type {Order} */ (order)], (thrown) => {
  if (problemOf(thrown).status === 404) return [];
  throw thrown;
});

// A reference may look like an id, and several orders may share one.
/** @param {string} [cursor] */
async function find(cursor) {
  const text = param('q');
  if (!text) return { rows: [] };
  const exact = orderId.test(text) && !cursor ? await withId(text) : [];
  /** @type {import('../lib/list.js').Rows<Order>} */
  const { rows, next } = await pageOf('v1/orders', 'orders', { reference: text }, cursor);
  const orders = [...exact, ...rows];
  /** @type {Map<string, Goods>} */
  const products = await byId('products', orders.flatMap((order) => order.items.map((item) => item.product_id)));
  /** @param {Item} item */
  const named = (item) => ({ ...item, name: products.get(item.product_id)?.name ?? item.product_id });
  return { rows: orders.map((order) => ({ ...order, items: order.items.map(named) })), next };
}

/** @param {Order} order */
const status = (order) => ({
  held: badge('warn', 'Held for payment'),
  confirmed: badge('good', 'Confirmed'),
  cancelled: badge('plain', 'Cancelled'),
  expired: badge('plain', 'Hold ran out'),
})[order.status];

/** @type {Column<NamedItem>[]} */
const columns = [
  { title: 'Product', kind: 'lead', cell: (i) => [linkTo('products', { id: i.product_id }, i.name), h('code', null, i.product_id)] },
  { title: 'Ordered', kind: 'number key', cell: (i) => number(i.quantity) },
  { title: 'Returned', kind: 'number', cell: (i) => number(i.returned) },
  { title: 'Back on sale', kind: 'number', cell: (i) => number(i.restocked ?? 0) },
];

/** @param {Order} order */
const facts = (order) => [
  `Placed ${time(order.created_at)}`,
  order.user_id && `by ${order.user_id}`,
  order.coupon_id && `with the coupon ${order.coupon_id}`,
  order.status === 'held' && order.expires_at && `and held until ${time(order.expires_at)}`,
].filter(Boolean).join(' ');

/** @type {(caller: Caller, order: NamedOrder) => Child} */
const orderPart = (caller, order) => h('article', { class: 'order', 'data-key': order.id },
  h('header', null,
    h('div', null, h('h3', null, order.reference ? `Order ${order.reference}` : 'Order with no reference', ' ', status(order)), h('small', null, facts(order))),
    h('div', { class: 'actions' }, may(caller, 'changeOrders') && orderActions(order))),
  table(columns, order.items, (item) => item.product_id));

/** @type {Page} */
export const ordersPage = ({ caller, signal }) => [
  h('h1', { class: 'unseen' }, 'Orders'),
  list({
    signal, every: 2000, title: 'Orders', tools: searchBox('q', 'Order id or reference', { autofocus: true, class: 'long' }),
    load: find,
    draw: (/** @type {NamedOrder[]} */ orders) => orders.map((order) => orderPart(caller, order)),
    none: () => (param('q')
      ? empty(`No order has the id or reference “${param('q')}”`, 'Give all of it. Capital letters matter.')
      : empty('Find an order', 'Type or paste its id, or the reference that your shop gave it.')),
  }),
];
