// What can be done to products and coupons.

import { get, pathOf } from '../lib/api.js';
import { change } from '../lib/change.js';
import { field, reasonField, unitsField } from '../lib/fields.js';
import { may } from '../lib/grants.js';
import { action, number } from '../lib/parts.js';
import { problemOf } from '../lib/problem.js';
import { toast } from '../lib/toast.js';

/** @param {Counts} counts */
const standing = ({ stock, shortfall }) => (shortfall ? `${number(shortfall)} short` : `${number(stock)} available`);

/** @type {(shelf: Shelf, goods: Goods) => void} */
const restock = (shelf, goods) => change({
  title: `Restock “${goods.name}”`,
  text: `The units are added to whatever is left of ${goods.id}.${goods.shortfall ? ' They first make up its shortfall.' : ''}`,
  fields: [unitsField('Units to add', 'units'), reasonField()],
  verb: 'Restock',
  path: `${pathOf(shelf.name, goods.id)}/adjustments`,
  body: ({ units, reason }) => ({ delta: Number(units), reason }),
  done: (/** @type {Goods} */ after) => `Restocked ${after.name}: ${standing(after)}.`,
});

/** @type {(shelf: Shelf, goods: Goods) => void} */
const lower = (shelf, goods) => change({
  title: `Lower the stock of “${goods.name}”`,
  text: `The units are taken from whatever is left of ${goods.id}, for example because they are damaged or lost.`,
  fields: [unitsField('Units to take out', 'units'), reasonField()],
  verb: 'Take out',
  tone: 'danger',
  path: `${pathOf(shelf.name, goods.id)}/adjustments`,
  body: ({ units, reason }) => ({ delta: -Number(units), reason }),
  done: (/** @type {Goods} */ after) => `Lowered ${after.name}: ${standing(after)}.`,
  async refused(code) {
    if (code !== 'insufficient_stock') return undefined;
    /** @type {Goods} */
    const now = await get(pathOf(shelf.name, goods.id));
    const hint = now.held ? ' To write off units that are held for buyers, use Count.' : '';
    return { words: `That is more than the ${number(now.stock)} available, so nothing was taken out.${hint}` };
  },
});

// The count's point is the product's version as the dialog opens, so what is sold from then on stays sold.
/** @param {Goods} goods */
const count = ({ id, name, version }) => change({
  title: `Count “${name}”`,
  text: `Enter how many units of ${id} are on the shelf now. Include units that are held for buyers, and leave out those that are sold `
    + 'but not yet sent. Sales and deliveries made while this is open are allowed for.',
  fields: [unitsField('Units counted', 'units', { min: 0 }), reasonField()],
  verb: 'Save the count',
  path: 'v1/adjustments',
  body: ({ units, reason }) => ({
    lines: [{ product_id: id, on_hand: Number(units), as_of_version: version }], reason: reason || 'Counted', atomic: true,
  }),
  done: (/** @type {{ lines: [Counts] }} */ { lines }) => `Counted ${name}: ${standing(lines[0])}.`,
  refused: (code) => (code === 'stale_count'
    ? { words: 'Someone has entered a newer count since you opened this, so yours was not saved.', over: true } : undefined),
});

// The row may be out of date, and an old point would take sales off the count twice.
/** @param {Goods} goods */
const countFromNow = ({ id }) =>
  /** @type {Promise<Goods>} */ (get(pathOf('products', id))).then(count, (thrown) => toast(problemOf(thrown).message));

/** @param {Goods} goods */
const toggleVerb = (goods) => (goods.published ? 'Pause' : 'Resume');

/** @type {(shelf: Shelf, goods: Goods) => void} */
const toggle = (shelf, goods) => change({
  title: `${toggleVerb(goods)} “${goods.name}”`,
  text: `New ${shelf.takers} for ${goods.id} will be ${goods.published ? 'refused until it is resumed' : 'taken again'}.`,
  verb: toggleVerb(goods),
  method: 'PATCH',
  path: pathOf(shelf.name, goods.id),
  body: () => ({ published: !goods.published }),
  done: (/** @type {Goods} */ after) => `${after.published ? 'Resumed' : 'Paused'} ${after.name}.`,
});

export const createProduct = () => change({
  title: 'New product',
  text: 'It goes on sale at once. Its id is the code that your shop orders it by, and cannot be changed later.',
  fields: [
    field('Name', { name: 'name', required: true, maxlength: 1000 }),
    field('Id', { name: 'id', required: true, maxlength: 128, autocapitalize: 'off', spellcheck: 'false' }),
    unitsField('Units in stock', 'units', { min: 0 }),
    unitsField('Most for one buyer (optional)', 'limit', { required: false }),
  ],
  verb: 'Create',
  path: 'v1/products',
  body: ({ id, name, units, limit }) =>
    (id && name ? { id, name, stock: Number(units), per_user_limit: Number(limit) || undefined } : 'Give it a name and an id.'),
  done: (/** @type {Goods} */ made) => `Created ${made.name}: ${standing(made)}.`,
  refused: (code) => (code === 'already_exists' ? { words: 'Another product already has that id.' } : undefined),
});

/** @type {(caller: Caller, shelf: Shelf) => boolean} */
export const mayStock = (caller, shelf) => may(caller, shelf.name === 'products' ? 'stockProducts' : 'stockCoupons');

/** @type {(caller: Caller, shelf: Shelf, goods: Goods) => Child} */
export const actions = (caller, shelf, goods) => [
  mayStock(caller, shelf) && [
    action('Restock', goods.id, () => restock(shelf, goods)),
    action('Lower', goods.id, () => lower(shelf, goods)),
    shelf.name === 'products' && action('Count', goods.id, () => countFromNow(goods)),
  ],
  may(caller, 'pause') && action(toggleVerb(goods), goods.id, () => toggle(shelf, goods)),
];
