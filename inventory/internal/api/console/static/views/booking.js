// A booking, in words.

import { date } from '../lib/parts.js';
import { slotName } from './calendars.js';

/** @param {Booking} booking */
export const stageOf = (booking) => booking.reviews.length + 1;

/** @type {(booking: Booking, calendar?: Calendar) => string} */
export function placeOf(booking, calendar) {
  const slot = calendar?.slots.find((s) => s.id === booking.slot_id);
  return `${date(booking.date)}, ${slot ? slotName(slot) : booking.slot_id}`;
}

/** @param {Review} review */
export const decisionOf = (review) => `${review.reviewer} ${review.decision === 'approve' ? 'approved' : 'rejected'} stage ${review.stage}`;

export const outcomes = { attended: 'Attended', no_show: 'Did not come' };

export const strandings = { day_closed: 'Its day has been closed', slot_removed: 'Its slot has been removed' };

/** @param {Booking} booking */
export const standingOf = (booking) =>
  (booking.status === 'pending' ? `It now waits for stage ${stageOf(booking)} of ${booking.review_stages}.` : `It is now ${booking.status}.`);

// barred reports whether the calendar wants someone else to decide the next stage.
/** @type {(reviewer: string, booking: Booking, calendar?: Calendar) => boolean} */
export const barred = (reviewer, booking, calendar) =>
  Boolean(calendar?.distinct_reviewers) && booking.reviews.some((review) => review.reviewer === reviewer);
