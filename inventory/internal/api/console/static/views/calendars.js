// Calendars, and the places of one, a week at a time.

import { addressOf, note, param } from '../lib/address.js';
import { get, pathOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { searchBox } from '../lib/filters.js';
import { list, pageOf } from '../lib/list.js';
import { live } from '../lib/live.js';
import { backTo, card, date, empty, linkTo, meter, number, table } from '../lib/parts.js';
import { sentence } from '../lib/problem.js';

const every = 5000;
const dayLength = 86_400_000;

/** @type {Column<Calendar>[]} */
const columns = [
  { title: 'Calendar', kind: 'lead', cell: (c) => [linkTo('calendars', { id: c.id }, c.id), h('small', null, c.time_zone)] },
  { title: 'Slots', kind: 'number', cell: (c) => number(c.slots.length) },
  { title: 'Places a day', kind: 'number key', cell: (c) => number(c.slots.reduce((sum, slot) => sum + slot.capacity, 0)) },
  { title: 'Reviews', kind: 'number', cell: (c) => number(c.review_stages) },
];

/** @type {Page} */
export const calendarsPage = ({ signal }) => [
  h('h1', { class: 'unseen' }, 'Calendars'),
  list({
    signal, every, title: 'Calendars', tools: searchBox('q', 'Search by id'),
    load: (cursor) => pageOf('v1/calendars', 'calendars', { prefix: param('q') }, cursor),
    draw: (/** @type {Calendar[]} */ rows) => table(columns, rows, (c) => c.id),
    none: () => (param('q') ? empty(`No id begins with “${param('q')}”`, 'Capital letters matter.') : empty('No calendars yet')),
  }),
];

/** @type {(day: string, days: number) => string} */
const plus = (day, days) => new Date(Date.parse(day) + days * dayLength).toISOString().slice(0, 10);

// Sweden writes dates as the API does.
/** @param {string} timeZone */
export const today = (timeZone) => new Date().toLocaleDateString('sv-SE', { timeZone });

/** @param {Slot} slot */
export const slotName = (slot) => `${slot.id}, ${slot.start}–${slot.end}`;

/** @param {SlotLeft} slot */
function placesLeft({ remaining, booked, capacity }) {
  if (remaining) return `${number(remaining)} free`;
  return booked < capacity ? 'Not bookable' : 'Full';
}

/** @param {SlotLeft} slot */
const slotPlaces = (slot) => h('li', null,
  h('small', null, h('b', null, slot.id), `${slot.start}–${slot.end}`),
  h('strong', null, placesLeft(slot)),
  meter(slot.capacity, ['left', slot.remaining], ['held', slot.booked]),
  h('small', null, `${number(slot.booked)} of ${number(slot.capacity)} booked`));

/** @param {Day} day */
const whyNotOpen = ({ code, reason = '' }) => (code === 'closed' ? sentence(reason.replace(/^\S+ is /, '')) : 'Not open for booking.');

// A closed day can still have bookings, made before it was closed.
/** @type {(calendar: string, day: Day) => Child} */
const dayPlaces = (calendar, day) => h('section', { class: day.open ? 'day' : 'day closed', 'data-key': day.date },
  h('h3', null, h('a', { href: addressOf('reviews', { show: 'all', calendar, date: day.date }) }, date(day.date))),
  !day.open && h('small', null, whyNotOpen(day)),
  h('ul', null, day.slots.filter((slot) => day.open || slot.booked).map(slotPlaces)));

/** @type {Page} */
export function calendarPage({ id, signal }) {
  const path = pathOf('calendars', id);
  const chosen = () => (/^[2-8]\d{3}-\d\d-\d\d$/.test(param('week')) && Date.parse(param('week')) ? plus(param('week'), 0) : '');
  /** @type {HTMLInputElement} */
  const from = h('input', { type: 'date', min: '2000-01-01', max: '8999-12-01', value: chosen(), onchange: () => turnTo(from.value) });

  /** @param {string} day */
  function turnTo(day) {
    note({ week: day });
    week.refresh();
  }

  /** @type {(label: string, days: number) => Child} */
  const step = (label, days) => h('button', { onclick: () => from.value && turnTo(from.value = plus(from.value, days)) }, label);

  const week = live({
    signal,
    every,
    async load() {
      /** @type {Calendar} */
      const calendar = await get(path);
      const first = chosen() || plus(today(calendar.time_zone), calendar.lead_days);
      if (document.activeElement !== from) from.value = first;
      /** @type {Promise<Day>[]} */
      const days = Array.from({ length: 7 }, (_, i) => get(`${path}/slots`, { date: plus(first, i) }));
      return { zone: calendar.time_zone, days: await Promise.all(days) };
    },
    draw: ({ zone, days }) => [
      h('div', { class: 'week' }, days.map((day) => dayPlaces(id, day))),
      h('footer', { class: 'pager' },
        h('small', null, `Times are in ${zone}. A booking that awaits review counts as booked. Choose a day to see its bookings.`)),
    ],
  });
  return [
    h('h1', { class: 'unseen' }, id),
    backTo('calendars', 'Calendars'),
    card(`Places in ${id}`,
      h('div', { class: 'tools steps' }, h('label', { class: 'inline' }, 'Week from', from), step('Previous week', -7), step('Next week', 7)),
      week.element),
  ];
}
