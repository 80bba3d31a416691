// The pieces that pages are made of.

import { addressOf, listAddress } from './address.js';
import { h } from './dom.js';

export const number = new Intl.NumberFormat().format;

const times = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
/** @param {string | number} when */
export const time = (when) => times.format(new Date(when));

const dates = new Intl.DateTimeFormat(undefined, { weekday: 'short', day: 'numeric', month: 'short', timeZone: 'UTC' });
/** @param {string} day */
export const date = (day) => dates.format(new Date(day));

/** @type {(section: string, params: Query, text: string) => Child} */
export const linkTo = (section, params, text) => h('a', { href: addressOf(section, params) }, text);

/** @type {(section: string, title: string) => Child} */
export const backTo = (section, title) => h('a', { class: 'back', href: listAddress(section) }, `← ${title}`);

/** @type {(tone: 'good' | 'warn' | 'bad' | 'plain', text: string) => Child} */
export const badge = (tone, text) => h('span', { class: `badge ${tone}` }, text);

/** @type {(title: string, hint?: string) => Child} */
export const empty = (title, hint) => h('div', { class: 'empty' }, h('strong', null, title), hint && h('p', null, hint));

/** @param {Child[]} text */
export const problemNote = (...text) => h('p', { class: 'problem', role: 'alert' }, text);

/** @type {(title: string, aside: Child, ...content: Child[]) => HTMLElement} */
export const card = (title, aside, ...content) =>
  h('section', { class: 'card', 'aria-label': title }, h('header', null, h('h2', null, title), aside), content);

/** @type {(label: string, value: Child) => Child} */
export const stat = (label, value) => h('div', { class: 'stat' }, h('dt', null, label), h('dd', null, value));

// action is a button in a row. Its label says which row, to those who cannot see that.
/** @type {(verb: string, what: string, onclick: () => unknown) => Child} */
export const action = (verb, what, onclick) => h('button', { 'aria-label': `${verb} ${what}`, onclick }, verb);

// meter draws shares of a whole, each as [class, amount]. Its numbers are always beside it.
/** @type {(whole: number, ...shares: [string, number][]) => Child} */
export const meter = (whole, ...shares) => h('div', { class: 'meter', 'aria-hidden': 'true' },
  shares.map(([kind, amount]) => h('i', { class: kind, style: { width: `${(100 * amount) / (whole || 1)}%` } })));

// On a phone each row of a table becomes a block, whose numbers are labelled from data-title.
/** @type {<Row>(columns: (Column<Row> | false)[], rows: Row[], keyOf: (row: Row, i: number) => string | number) => Child} */
export function table(columns, rows, keyOf) {
  const shown = columns.filter((c) => c !== false);
  return h('table', null,
    h('thead', null, h('tr', null, shown.map((c) => h('th', { scope: 'col', class: c.kind }, h('span', null, c.title))))),
    h('tbody', null, rows.map((row, i) => h('tr', { 'data-key': keyOf(row, i) },
      shown.map((c) => h('td', { class: c.kind, 'data-title': c.title }, c.cell(row)))))));
}

// pager takes moves as [label, action]. One with no action is not disabled outright,
// which would drop the focus that is on it.
/** @type {(where: string, ...moves: [string, (() => void) | false][]) => Child} */
export const pager = (where, ...moves) => moves.some(([, move]) => move) && h('footer', { class: 'pager' },
  h('span', { class: 'muted' }, where),
  moves.map(([label, move]) => h('button', { 'aria-disabled': String(!move), onclick: move || null }, label)));
