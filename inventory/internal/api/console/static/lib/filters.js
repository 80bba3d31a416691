// The controls that narrow a list. Each keeps its value in the address, and goes back to the first page.

import { note, param } from './address.js';
import { h } from './dom.js';

const typingPause = 120;

/** @type {(control: HTMLElement, name: string, value: string) => void} */
function apply(control, name, value) {
  if (!control.isConnected) return; // the user has left the page
  note({ [name]: value, page: [] });
  control.dispatchEvent(new Event('filter', { bubbles: true }));
}

/** @type {(name: string, label: string, attributes?: Attributes) => Child} */
export function searchBox(name, label, attributes) {
  let typing = 0;
  const box = h('input', {
    type: 'search', name, value: param(name), placeholder: label, 'aria-label': label,
    autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes,
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => apply(box, name, box.value.trim()), typingPause);
    },
  });
  return box;
}

/** @typedef {{ value: string, text: string, query?: Query }} View */

// picked returns the view that the address names, or else the first.
/** @param {View[]} views */
export const picked = (views) => views.find((view) => view.value === param('show')) ?? views[0];

/** @param {View[]} views */
export function viewPicker(views) {
  /** @type {HTMLSelectElement} */
  const select = h('select', { name: 'show', 'aria-label': 'Show', onchange: () => apply(select, 'show', select.value) },
    views.map((view) => h('option', { value: view.value, selected: view === picked(views) }, view.text)));
  return select;
}
