// Calendars, and the places of one, a week at a time.

import { get, pathOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { list } from '../lib/list.js';
import { live } from '../lib/live.js';
import { backTo, card, date, linkTo, meter, number, table } from '../lib/parts.js';

const every = 5000;
const dayLength = 86_400_000;

const columns = [
  { title: 'Calendar', kind: 'lead', cell: (c) => [linkTo('calendars', c.id, c.id), h('small', null, c.time_zone)] },
  { title: 'Slots', kind: 'number', cell: (c) => number(c.slots.length) },
  { title: 'Places a day', kind: 'number key', cell: (c) => number(c.slots.reduce((sum, slot) => sum + slot.capacity, 0)) },
  { title: 'Reviews', kind: 'number', cell: (c) => number(c.review_stages) },
];

export const calendarsPage = ({ signal }) => [
  h('h1', { class: 'unseen' }, 'Calendars'),
  list({
    signal, every, name: 'calendars', title: 'Calendars', search: true, none: ['No calendars yet', 'POST one to /v1/calendars.'],
    draw: (rows) => table(columns, rows, (c) => c.id),
  }),
];

const plus = (day, days) => new Date(Date.parse(day) + days * dayLength).toISOString().slice(0, 10);

// Sweden writes dates as the API does.
const today = (timeZone) => new Date().toLocaleDateString('sv-SE', { timeZone });

const slotPlaces = (slot) => h('li', null,
  h('small', null, `${slot.start}–${slot.end}`),
  h('strong', null, `${number(slot.remaining)} free`),
  meter(slot.capacity, ['left', slot.remaining], ['held', slot.booked]),
  h('small', null, `${number(slot.booked)} of ${number(slot.capacity)} booked`));

// A closed day can still have bookings, made before it was closed.
const dayPlaces = (day) => h('section', { class: day.open ? 'day' : 'day closed', 'data-key': day.date },
  h('h3', null, date(day.date)),
  !day.open && h('small', null, day.reason),
  h('ul', null, day.slots.filter((slot) => day.open || slot.booked).map(slotPlaces)));

export function calendarPage({ id, signal }) {
  const path = pathOf('calendars', id);
  const from = h('input', { type: 'date', max: '9999-12-01', onchange: () => week.refresh() });
  const week = live({
    signal,
    every,
    async load() {
      const calendar = await get(path);
      const first = from.value || plus(today(calendar.time_zone), calendar.lead_days);
      if (!from.value && document.activeElement !== from) from.value = first;
      const days = Array.from({ length: 7 }, (_, i) => get(`${path}/slots`, { date: plus(first, i) }));
      return { zone: calendar.time_zone, days: await Promise.all(days) };
    },
    draw: ({ zone, days }) => [
      h('div', { class: 'week' }, days.map(dayPlaces)),
      h('footer', { class: 'pager' }, h('small', null, `Times are in ${zone}. A booking that awaits review counts as booked.`)),
    ],
  });
  return [
    h('h1', { class: 'unseen' }, id),
    backTo('calendars', 'Calendars'),
    card(`Places in ${id}`, h('label', { class: 'inline' }, 'Week from', from), week.element),
  ];
}
