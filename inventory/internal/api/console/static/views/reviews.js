// The bookings that wait for a decision, oldest first.

import { pathOf } from '../lib/api.js';
import { change, field } from '../lib/change.js';
import { h } from '../lib/dom.js';
import { list } from '../lib/list.js';
import { badge, date, linkTo, table } from '../lib/parts.js';

const decisions = [
  { decision: 'approve', verb: 'Approve', past: 'Approved', tone: 'primary' },
  { decision: 'reject', verb: 'Reject', past: 'Rejected', tone: 'danger' },
];

const stageOf = (booking) => booking.reviews.length + 1;

// Where keys are off the caller has no name, so the dialog asks for one.
const decide = (caller, booking, { decision, verb, past, tone }) => change({
  title: `${verb} the booking of ${booking.user_id}?`,
  text: `${booking.calendar_id}, ${date(booking.date)}, ${booking.slot_id}. Stage ${stageOf(booking)} of ${booking.review_stages}.`,
  fields: [
    !caller.name && field('Reviewer', { name: 'reviewer', value: 'console', required: true, maxlength: 128 }),
    field('Reason (optional)', { name: 'reason', maxlength: 1000 }),
  ],
  verb,
  tone,
  request: ({ reviewer = caller.name, reason }) => ({
    path: `${pathOf('bookings', booking.id)}/reviews`,
    body: { stage: stageOf(booking), decision, reviewer: reviewer.trim(), reason },
  }),
  done: (after) => `${past} ${after.status === 'pending' ? `stage ${stageOf(booking)} of ` : ''}the booking of ${after.user_id}.`,
});

const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

// Details are any JSON that the shop sent.
function details({ details: given }) {
  if (given == null) return null;
  if (typeof given !== 'object') return asText(given);
  return Object.entries(given).map(([name, value]) => h('div', null, h('span', { class: 'muted' }, `${name} `), asText(value)));
}

const columns = (caller) => [
  { title: 'User', kind: 'lead', cell: (b) => [h('strong', null, b.user_id), h('code', null, b.unique_key)] },
  { title: 'Waits for', kind: 'state', cell: (b) => badge('warn', `Stage ${stageOf(b)} of ${b.review_stages}`) },
  { title: 'Place', kind: 'wide', cell: (b) => [linkTo('calendars', b.calendar_id, b.calendar_id), h('small', null, `${date(b.date)} · ${b.slot_id}`)] },
  { title: 'Details', kind: 'wide', cell: details },
  {
    title: 'Decision', kind: 'actions',
    cell: (b) => decisions.map((d) =>
      h('button', { 'aria-label': `${d.verb} the booking of ${b.user_id}`, onclick: () => decide(caller, b, d) }, d.verb)),
  },
];

export const reviewsPage = ({ caller, signal }) => [
  h('h1', { class: 'unseen' }, 'Reviews'),
  list({
    signal, every: 5000, name: 'bookings', params: { status: 'pending' }, title: 'Awaiting review',
    none: ['Nothing awaits review', 'New bookings of a calendar with review stages appear here.'],
    draw: (rows) => table(columns(caller), rows, (b) => b.id),
  }),
];
