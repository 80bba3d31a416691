// Deciding a booking, moving one that is stranded, and recording whether its user came.

import { get, pathOf } from '../lib/api.js';
import { change } from '../lib/change.js';
import { h } from '../lib/dom.js';
import { choiceField, field, reasonField } from '../lib/fields.js';
import { may } from '../lib/grants.js';
import { action } from '../lib/parts.js';
import { barred, decisionOf, outcomes, placeOf, stageOf, standingOf, strandings } from './booking.js';
import { slotName, today } from './calendars.js';

// Where keys are off the caller has no name, so the dialog asks for one and the browser remembers it.
const reviewerName = 'lockstock-reviewer';

const approve = /** @type {const} */ ({ decision: 'approve', verb: 'Approve', past: 'Approved', tone: 'primary' });
const reject = /** @type {const} */ ({ decision: 'reject', verb: 'Reject', past: 'Rejected', tone: 'danger' });

// whyNot finds what has happened to a booking since it was shown.
/** @type {(shown: Booking, reviewer: string) => Promise<import('../lib/change.js').Refusal | undefined>} */
async function whyNot(shown, reviewer) {
  /** @type {Booking} */
  const now = await get(pathOf('bookings', shown.id));
  const since = now.reviews.slice(shown.reviews.length).map((r) => `${decisionOf(r)}${r.reason ? ` (“${r.reason}”)` : ''}. `);
  if (since.length || now.status !== 'pending') return { words: ['Your decision was not recorded. ', since, standingOf(now)], over: true };
  if (barred(reviewer, now, await get(pathOf('calendars', now.calendar_id)))) {
    return { words: `${reviewer} decided an earlier stage, so someone else must decide this one.`, over: true };
  }
  return now.stranded && { words: `${strandings[now.stranded]}, so it cannot be approved until it is moved.`, over: true };
}

/** @type {(caller: Caller, booking: Booking, calendar: Calendar | undefined, how: typeof approve | typeof reject) => void} */
function decide(caller, booking, calendar, { decision, verb, past, tone }) {
  const remembered = localStorage.getItem(reviewerName) ?? '';
  let reviewer = caller.name;
  change({
    title: `${verb} the booking of ${booking.user_id}`,
    text: `${booking.calendar_id}, ${placeOf(booking, calendar)}. Stage ${stageOf(booking)} of ${booking.review_stages}.`,
    fields: [!caller.name && field('Your name', { name: 'name', value: remembered, required: true, maxlength: 128 }), reasonField()],
    verb,
    tone,
    path: `${pathOf('bookings', booking.id)}/reviews`,
    body({ name, reason }) {
      if (name === '') return 'Enter your name.';
      if (name) localStorage.setItem(reviewerName, reviewer = name);
      return { stage: stageOf(booking), decision, reviewer, reason };
    },
    done: (/** @type {Booking} */ after) => `${past} ${after.status === 'pending' ? `stage ${stageOf(booking)} of ` : ''}the booking of ${after.user_id}.`,
    refused: (code) => (code === 'invalid_state' ? whyNot(booking, reviewer) : undefined),
  });
}

/** @type {Record<string, string>} */
const whyNotMoved = {
  sold_out: 'That slot is full on that day.',
  closed: 'That day is closed.',
  too_soon: 'That is too soon to book.',
  too_far: 'That is too far ahead to book.',
  too_late: 'It is too close to its time to move.',
  not_found: 'That slot has been removed.',
  limit_reached: 'This user has too many bookings that await review.',
  invalid_state: 'It has been cancelled, rejected or completed.',
};

/** @type {(booking: Booking, calendar: Calendar) => void} */
const move = (booking, calendar) => change({
  title: `Move the booking of ${booking.user_id}`,
  text: `It is now on ${placeOf(booking, calendar)}. It keeps its earlier decisions. Tell the user yourself.`,
  fields: [
    field('New day', { name: 'date', type: 'date', value: booking.date, max: '9999-12-31', required: true }),
    choiceField('New slot', 'slot', calendar.slots.map((slot) => [slot.id, slotName(slot)])),
  ],
  verb: 'Move',
  path: `${pathOf('bookings', booking.id)}/reschedule`,
  // The service accepts a move to the same place, which would leave the booking stranded.
  body: ({ date, slot }) =>
    (date === booking.date && slot === booking.slot_id ? 'That is where it is now. Choose another day or slot.' : { date, slot_id: slot }),
  done: (/** @type {Booking} */ after) => `Moved the booking of ${after.user_id} to ${placeOf(after, calendar)}.`,
  refused: (code) => (whyNotMoved[code] ? { words: `${whyNotMoved[code]} The booking was not moved.` } : undefined),
});

/** @type {(booking: Booking, calendar: Calendar) => void} */
const complete = (booking, calendar) => change({
  title: `Record the attendance of ${booking.user_id}`,
  text: `${booking.calendar_id}, ${placeOf(booking, calendar)}. You can correct this later, but the booking can no longer be cancelled or moved.`,
  fields: [choiceField('Did they come?', 'outcome', Object.entries(outcomes))],
  verb: 'Record',
  path: `${pathOf('bookings', booking.id)}/complete`,
  body: ({ outcome }) => ({ outcome }),
  done: (/** @type {Booking} */ after) => `Recorded the attendance of ${after.user_id}.`,
  async refused(code) {
    if (code !== 'invalid_state') return undefined;
    /** @type {Booking} */
    const now = await get(pathOf('bookings', booking.id));
    return { words: `Nothing was recorded. ${now.status === 'approved' ? 'Its slot has not begun yet.' : standingOf(now)}`, over: true };
  },
});

// Whether today's slot has begun is left to the service's clock.
/** @type {(booking: Booking, calendar: Calendar) => boolean} */
const isDue = (booking, calendar) => booking.status === 'approved' && !booking.stranded && booking.date <= today(calendar.time_zone);

/** @type {(caller: Caller, booking: Booking, calendar?: Calendar) => Child} */
export function bookingActions(caller, booking, calendar) {
  const what = `the booking of ${booking.user_id}`;
  const decisions = () => (barred(caller.name, booking, calendar)
    ? h('small', null, 'Needs another reviewer')
    : (booking.stranded ? [reject] : [approve, reject]).map((how) => action(how.verb, what, () => decide(caller, booking, calendar, how))));
  return [
    booking.stranded && calendar && may(caller, 'moveBookings') && action('Move', what, () => move(booking, calendar)),
    booking.status === 'pending' && may(caller, 'review') && decisions(),
    calendar && isDue(booking, calendar) && may(caller, 'review') && action('Attendance', `of ${booking.user_id}`, () => complete(booking, calendar)),
  ];
}
