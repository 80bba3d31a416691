// The pieces that pages are made of.

import { h } from './dom.js';

export const number = new Intl.NumberFormat().format;

const times = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
export const time = (when) => times.format(new Date(when));

const dates = new Intl.DateTimeFormat(undefined, { weekday: 'short', day: 'numeric', month: 'short', timeZone: 'UTC' });
export const date = (day) => dates.format(new Date(day));

export const linkTo = (section, id, text) => h('a', { href: `#${section}?${new URLSearchParams({ id })}` }, text);

export const badge = (tone, text) => h('span', { class: `badge ${tone}` }, text);

export const empty = (title, hint) => h('div', { class: 'empty' }, h('strong', null, title), hint && h('p', null, hint));

export const problemNote = (...text) => h('p', { class: 'problem', role: 'alert' }, text);

export const card = (title, aside, ...content) =>
  h('section', { class: 'card', 'aria-label': title }, h('header', null, h('h2', null, title), aside), content);

export const backTo = (section, title) => h('a', { class: 'back', href: `#${section}` }, `← ${title}`);

export const stat = (label, value) => h('div', { class: 'stat' }, h('dt', null, label), h('dd', null, value));

// meter draws shares of a whole, each as [class, amount]. Its numbers are always beside it.
export const meter = (whole, ...shares) => h('div', { class: 'meter', 'aria-hidden': 'true' },
  shares.map(([kind, amount]) => h('i', { class: kind, style: { width: `${(100 * amount) / (whole || 1)}%` } })));

// table takes columns as { title, kind, cell }. On a phone each row becomes a block,
// whose numbers are labelled from data-title.
export const table = (columns, rows, keyOf) => h('table', null,
  h('thead', null, h('tr', null, columns.map((c) => h('th', { scope: 'col', class: c.kind }, h('span', null, c.title))))),
  h('tbody', null, rows.map((row) => h('tr', { 'data-key': keyOf(row) },
    columns.map((c) => h('td', { class: c.kind, 'data-title': c.title }, c.cell(row)))))));

// pager takes moves as [label, action]. One with no action is not disabled outright,
// which would drop the focus that is on it.
export const pager = (where, ...moves) => moves.some(([, action]) => action) && h('footer', { class: 'pager' },
  h('span', { class: 'muted' }, where),
  moves.map(([label, action]) => h('button', { 'aria-disabled': String(!action), onclick: action || null }, label)));
