// The address holds the user's place, as in #products?q=cup&page=…, so that a reload or a link finds it again.

import { queryOf } from './api.js';
import { session } from './session.js';

export function here() {
  const [section = '', query] = location.hash.slice(1).split('?');
  return { section, params: new URLSearchParams(query) };
}

/** @param {string} name */
export const param = (name) => here().params.get(name)?.trim() ?? '';

/** @type {(section: string, params?: Query) => string} */
export const addressOf = (section, params = {}) => `#${section}${queryOf(params)}`;

// listAddress returns where a section's list was left.
/** @param {string} section */
export const listAddress = (section) => session.get(`place-${section}`) || addressOf(section);

// note changes some of the parameters, without drawing the page anew or adding to the history.
/** @param {Query} changes */
export function note(changes) {
  const { section, params } = here();
  const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  settle(addressOf(section, { ...kept, ...changes }));
}

// settle makes an address the present one, and marks it in the history as this visit's.
/** @param {string} address */
export function settle(address) {
  if (!session.get('visit')) session.set('visit', String(Date.now()));
  history.replaceState({ visit: session.get('visit') }, '', address);
  if (!param('id')) session.set(`place-${here().section}`, address);
}

// dropIfLeftOver clears an address from before a sign-out, which the Back button can still reach.
export function dropIfLeftOver() {
  if (history.state?.visit && history.state.visit !== session.get('visit')) history.replaceState(null, '', location.pathname + location.search);
}
