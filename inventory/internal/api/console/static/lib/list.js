// A live list that holds one page at a time, however long the whole is.

import { here, note } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { live } from './live.js';
import { card, empty, pager } from './parts.js';

const pageSize = 25;
const maxRequests = 5; // for one page

/**
 * @template Row
 * @typedef {{ rows: Row[], next?: string }} Rows
 */

// pageOf fills a page from a list of the API. A filtered list may answer with few rows or none, and still have more.
/**
 * @template Row
 * @param {string} path
 * @param {string} plural
 * @param {Query} query
 * @param {string} [cursor]
 * @returns {Promise<Rows<Row>>}
 */
export async function pageOf(path, plural, query, cursor) {
  /** @type {Row[]} */
  const rows = [];
  let requests = 0;
  do {
    /** @type {Record<string, Row[]> & { next_cursor?: string }} */
    const page = await get(path, { ...query, limit: pageSize - rows.length, cursor });
    rows.push(...page[plural] ?? []);
    cursor = page.next_cursor;
  } while (cursor && rows.length < pageSize && ++requests < maxRequests);
  return { rows, next: cursor };
}

// list shows pages as a card. The address holds the cursors that led to the present one.
/**
 * @template Row
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {string} options.title
 * @param {Child} options.tools Filters and buttons.
 * @param {number} [options.every]
 * @param {(cursor?: string) => Promise<Rows<Row>>} options.load
 * @param {(rows: Row[]) => Child} options.draw
 * @param {() => Child} options.none What to show if the whole list is empty.
 */
export function list({ signal, title, tools, every, load, draw, none }) {
  /** @param {string[]} trail */
  async function turnTo(trail) {
    note({ page: trail });
    await view.refresh();
    view.content.focus({ preventScroll: true });
    element.scrollIntoView();
  }

  /** @type {(trail: string[], next?: string) => Child} */
  function nothing(trail, next) {
    if (next) return empty('Nothing found so far', 'Press Next to look further.');
    return trail.length ? empty('Nothing more') : none();
  }

  const view = live({
    signal,
    every,
    async load() {
      const trail = here().params.getAll('page');
      return { trail, ...await load(trail.at(-1)) };
    },
    draw: ({ trail, rows, next }) => [
      rows.length ? draw(rows) : nothing(trail, next),
      pager(`Page ${trail.length + 1}`,
        ['First', trail.length > 0 && (() => turnTo([]))],
        ['Previous', trail.length > 0 && (() => turnTo(trail.slice(0, -1)))],
        ['Next', !!next && (() => turnTo([...trail, next]))]),
    ],
  });
  const element = card(title, h('div', { class: 'tools' }, tools), view.element);
  element.addEventListener('filter', view.refresh);
  return element;
}
