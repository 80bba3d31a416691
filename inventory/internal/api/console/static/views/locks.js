// Who holds and who waits for each lock.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { live } from '../lib/live.js';
import { badge, card, empty, number } from '../lib/parts.js';

// By the service's clock, because a phone's can be far out.
/** @type {(since: string, now: string) => string} */
function age(since, now) {
  const ms = Math.max(Date.parse(now) - Date.parse(since), 0);
  return ms < 1000 ? `${ms} ms` : `${number(Math.round(ms / 1000))} s`;
}

/** @type {(role: Child, party: Party, now: string) => Child} */
const party = (role, { owner, fence, since }, now) => h('div', { class: 'party' },
  role, h('span', { class: 'owner' }, owner),
  h('span', { class: 'muted' }, fence ? `fence ${fence} · ` : '', age(since, now)));

/** @type {(lock: HeldLock, now: string) => Child} */
const line = ({ name, holders, waiters }, now) => h('li', { 'data-key': name },
  h('code', null, name),
  holders.map((holder) => party(badge('good', 'Holds'), holder, now)),
  waiters.map((waiter) => party(badge('plain', 'Waits'), waiter, now)));

/** @param {Locks} locks */
function draw({ strategy, lockless, locks, total, at }) {
  if (lockless) return empty('No locks to show', `The ${strategy} strategy takes no distributed locks.`);
  if (!total) return empty('No lock is held right now', 'A replica holds one only while it commits a batch.');
  return h('ul', { class: 'locks', tabindex: 0, 'aria-label': 'Locks in use' },
    locks.map((lock) => line(lock, at)),
    total > locks.length && h('li', { class: 'muted' }, `and ${number(total - locks.length)} more`));
}

/** @param {AbortSignal} signal */
export const locksCard = (signal) =>
  card('Locks', h('span', { class: 'muted' }, 'Sampled each second'), live({ signal, load: () => get('v1/locks'), draw }).element);
