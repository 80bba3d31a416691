// Bookings, oldest first: those that wait for a decision, those that are stranded, and those that are decided.

import { addressOf, param } from '../lib/address.js';
import { byId } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { picked, searchBox, viewPicker } from '../lib/filters.js';
import { list, pageOf } from '../lib/list.js';
import { badge, date, empty, linkTo, table, time } from '../lib/parts.js';
import { bookingActions } from './booking-actions.js';
import { decisionOf, outcomes, placeOf, stageOf, strandings } from './booking.js';

/** @typedef {Booking & { calendar?: Calendar }} Row */

const views = [
  { value: '', text: 'Awaiting review', query: { status: 'pending' } },
  { value: 'stranded', text: 'Stranded', query: { stranded: true } },
  { value: 'approved', text: 'Approved', query: { status: 'approved' } },
  { value: 'rejected', text: 'Rejected', query: { status: 'rejected' } },
  { value: 'all', text: 'All bookings' },
];

/** @param {unknown} value */
const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

// Details are any JSON that the shop sent.
/** @param {Booking} booking */
function details({ details: given }) {
  if (given == null) return null;
  if (typeof given !== 'object') return asText(given);
  return Object.entries(given).map(([name, value]) => h('div', null, h('span', { class: 'muted' }, `${name} `), asText(value)));
}

/** @param {Booking} booking */
const decisions = (booking) => booking.reviews.map((review) => h('div', { class: 'decision' },
  decisionOf(review), review.at && h('small', null, time(review.at)), review.reason && h('q', null, review.reason)));

// A long text scrolls in its cell, which a browser lets the keyboard reach.
/** @param {Child} content */
const notes = (content) => content && h('div', { class: 'notes' }, content);

/** @param {Booking} b */
const status = (b) => h('span', { class: 'badges' },
  {
    pending: badge('warn', `Stage ${stageOf(b)} of ${b.review_stages}`),
    approved: badge('good', 'Approved'),
    rejected: badge('bad', 'Rejected'),
    cancelled: badge('plain', 'Cancelled'),
  }[b.status],
  b.stranded && badge('bad', 'Stranded'),
  b.outcome && badge('plain', outcomes[b.outcome]));

/** @param {Row} b */
const place = (b) => [
  linkTo('calendars', { id: b.calendar_id, week: b.date }, b.calendar_id),
  h('small', null, placeOf(b, b.calendar)),
  b.stranded && h('small', { class: 'bad' }, `${strandings[b.stranded]}. It needs moving.`),
];

/** @type {(caller: Caller) => Column<Row>[]} */
const columns = (caller) => [
  { title: 'User', kind: 'lead', cell: (b) => [h('strong', null, b.user_id), h('code', null, b.unique_key)] },
  { title: 'Status', kind: 'state', cell: status },
  { title: 'Place', kind: 'wide', cell: place },
  { title: 'Details', kind: 'wide', cell: (b) => notes(details(b)) },
  { title: 'Decisions', kind: 'wide', cell: (b) => b.reviews.length > 0 && notes(decisions(b)) },
  { title: 'Actions', kind: 'actions', cell: (b) => bookingActions(caller, b, b.calendar) },
];

/** @param {string} [cursor] */
async function load(cursor) {
  const query = { user_id: param('q'), calendar_id: param('calendar'), date: param('date'), ...picked(views)?.query };
  /** @type {import('../lib/list.js').Rows<Booking>} */
  const { rows, next } = await pageOf('v1/bookings', 'bookings', query, cursor);
  /** @type {Map<string, Calendar>} */
  const calendars = await byId('calendars', rows.map((b) => b.calendar_id));
  return { rows: rows.map((b) => ({ ...b, calendar: calendars.get(b.calendar_id) })), next };
}

/** @type {Page} */
export function reviewsPage({ caller, signal }) {
  const oneDay = param('calendar') && Date.parse(param('date')) > 0;
  return [
    h('h1', { class: 'unseen' }, 'Reviews'),
    oneDay && h('a', { class: 'back', href: addressOf('calendars', { id: param('calendar'), week: param('date') }) }, `← ${param('calendar')}`),
    list({
      signal, load, every: 5000, title: oneDay ? `Bookings on ${date(param('date'))}` : 'Bookings',
      tools: [searchBox('q', 'Whole user id'), viewPicker(views)],
      draw: (/** @type {Row[]} */ rows) => h('div', { class: 'bookings' }, table(columns(caller), rows, (b) => b.id)),
      none: () => empty(param('show') || param('q') ? 'No bookings match' : 'Nothing awaits review'),
    }),
  ];
}
