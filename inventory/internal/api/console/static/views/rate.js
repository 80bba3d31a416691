// The chart of orders a second.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { live } from '../lib/live.js';
import { card, number, stat } from '../lib/parts.js';

const span = 60; // seconds in the chart

// An order counts in the second that it arrived, but only once it is committed. So
// each poll asks again for the seconds that a request can take by default.
const settling = 10;

// history returns a function that fetches what is new, and returns the whole span.
function history() {
  /** @type {Map<number, number>} */
  const counts = new Map(); // by Unix time
  let asked = -Infinity;
  return async () => {
    const now = Date.now();
    const seconds = Math.min(Math.round(Math.abs(now - asked) / 1000) + settling, span);
    /** @type {{ start: string, orders: number[] }} */
    const { start, orders } = await get('v1/order-rate', { seconds });
    asked = now;
    const from = Date.parse(start) / 1000;
    const first = from + orders.length - span;
    orders.forEach((count, i) => counts.set(from + i, count));
    for (const second of counts.keys()) if (second < first) counts.delete(second);
    return Array.from({ length: span }, (_, i) => counts.get(first + i) ?? 0);
  };
}

// ceiling returns a round number, at least the peak, whose half is whole.
/** @param {number} peak */
function ceiling(peak) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(peak, 10)));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= peak) ?? 10);
}

/** @param {number[]} counts */
function chart(counts) {
  const peak = Math.max(...counts);
  const top = ceiling(peak);
  return [
    h('dl', { class: 'stats' },
      stat('Now', number(counts.at(-1) ?? 0)),
      stat('Peak', number(peak)),
      stat('Last minute', number(counts.reduce((a, b) => a + b)))),
    h('div', { class: 'chart', role: 'img', 'aria-label': `Orders in each of the last ${span} seconds, at most ${peak}` },
      h('div', { class: 'scale' }, [top, top / 2, 0].map((n) => h('span', null, number(n)))),
      h('div', { class: 'bars' }, counts.map((n) => h('i', { title: number(n), style: { height: `${(100 * n) / top}%` } }))),
      h('div', { class: 'times' }, [`${span} s ago`, `${span / 2} s`, 'now'].map((text) => h('span', null, text)))),
  ];
}

/** @param {AbortSignal} signal */
export const rateCard = (signal) =>
  card('Orders a second', h('span', { class: 'muted' }, 'All replicas'), live({ signal, load: history(), draw: chart }).element);
