// Cancelling an order, and taking back part of one.

import { pathOf } from '../lib/api.js';
import { change } from '../lib/change.js';
import { choiceField, unitsField } from '../lib/fields.js';
import { action, number } from '../lib/parts.js';

/** @import { NamedOrder } from './orders.js' */

/** @param {Order} order */
const nameOf = (order) => (order.reference ? `order ${order.reference}` : 'this order');

/** @param {Item} item */
const kept = (item) => item.quantity - item.returned;

// Only an order that was shown as confirmed is cancelled as one. A hold may have been paid for since.
/** @param {Order} order */
const cancel = (order) => change({
  title: `Cancel ${nameOf(order)}`,
  text: order.status === 'confirmed'
    ? 'It is confirmed, so the buyer may have paid. Its units go back on sale. This cannot be undone, and refunds no money.'
    : 'Its units go back on sale. This cannot be undone.',
  verb: 'Cancel the order',
  tone: 'danger',
  path: `${pathOf('orders', order.id)}/cancel`,
  body: () => ({ allow_confirmed: order.status === 'confirmed' }),
  done: (/** @type {Order} */ after) => (after.status === 'expired' ? 'Its hold had already run out.' : `Cancelled ${nameOf(order)}.`),
  refused: (code) => (code === 'invalid_state'
    ? { words: 'It has just been confirmed, so the buyer may have paid. It was not cancelled.', over: true } : undefined),
});

/** @param {NamedOrder} order */
function takeBack(order) {
  const items = order.items.filter(kept);
  change({
    title: `Return from ${nameOf(order)}`,
    text: 'Enter how many came back. This cannot be undone, and refunds no money.',
    fields: [
      items.map((item, i) => unitsField(`${item.name} (up to ${number(kept(item))})`, `item${i}`, { min: 0, max: kept(item), required: false })),
      choiceField('Can they be sold again?', 'restock', [['yes', 'Yes, put them back on sale'], ['no', 'No, keep them off sale']]),
    ],
    verb: 'Return',
    path: `${pathOf('orders', order.id)}/returns`,
    body(values) {
      const lines = items.map((item, i) => ({ product_id: item.product_id, quantity: Number(values[`item${i}`]) })).filter((line) => line.quantity);
      return lines.length ? { items: lines, restock: values.restock === 'yes' } : 'Enter how many came back.';
    },
    done: () => `Recorded the return from ${nameOf(order)}.`,
    refused: (code) => (code === 'invalid_state'
      ? { words: 'Someone has just cancelled this order or returned from it, so your return was not recorded.', over: true } : undefined),
  });
}

/** @param {NamedOrder} order */
export const orderActions = (order) => [
  order.status === 'confirmed' && order.items.some(kept) && action('Return', `from ${nameOf(order)}`, () => takeBack(order)),
  ['held', 'confirmed'].includes(order.status) && action('Cancel', nameOf(order), () => cancel(order)),
];
