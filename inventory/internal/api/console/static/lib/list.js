// A live list that holds one page at a time, however long the whole is.

import { get } from './api.js';
import { h } from './dom.js';
import { live } from './live.js';
import { card, empty, pager } from './parts.js';

const pageSize = 25;
const typingPause = 120;

// Where each list was left, so that coming back from an item finds it again.
const places = new Map();

// list shows /v1/name as a card. With search, it can be narrowed by the start of an id.
export function list({ signal, name, title, params, search, every, none, draw }) {
  let { prefix = '', cursors = [] } = places.get(name) ?? {}; // the cursors led to this page
  let typing;

  const turnTo = (trail) => {
    cursors = trail;
    places.set(name, { prefix, cursors });
    rows.refresh();
  };
  const rows = live({
    signal,
    every,
    async load() {
      const trail = cursors;
      const page = await get(`v1/${name}`, { ...params, prefix, limit: pageSize, cursor: trail.at(-1) });
      return { trail, items: page[name], next: page.next_cursor };
    },
    draw: ({ trail, items, next }) => [
      items.length ? draw(items) : nothing(trail),
      pager(`Page ${trail.length + 1}`,
        ['Previous', trail.length && (() => turnTo(trail.slice(0, -1)))],
        ['Next', next && (() => turnTo([...trail, next]))]),
    ],
  });

  function nothing(trail) {
    if (trail.length) return empty('Nothing is left on this page');
    return prefix ? empty(`No id begins with “${prefix}”`, 'Ids are case-sensitive.') : empty(...none);
  }

  function oninput({ target }) {
    clearTimeout(typing);
    typing = setTimeout(() => {
      prefix = target.value.trimStart();
      turnTo([]);
    }, typingPause);
  }

  const box = search && h('input', {
    type: 'search', value: prefix, placeholder: 'Search by id', 'aria-label': `Search ${name} by the start of their id`,
    maxlength: 128, autocapitalize: 'off', spellcheck: 'false', oninput,
  });
  return card(title, box, rows.element);
}
