// The changes that were sent and have had no answer. They outlast their dialog and a reload,
// because only the same request under the same key is safe to send again.

import { session } from './session.js';

/** @param {Doubt[]} all */
function keep(all) {
  session.set('doubts', JSON.stringify(all));
  dispatchEvent(new Event('doubts'));
}

export const doubts = {
  /** @returns {Doubt[]} */
  all: () => JSON.parse(session.get('doubts') || '[]'),
  /** @param {Doubt} doubt */
  has: (doubt) => doubts.all().some((d) => d.sending.key === doubt.sending.key),
  /** @param {Doubt} doubt */
  add: (doubt) => keep([...doubts.all(), doubt]),
  /** @param {Doubt} doubt */
  drop(doubt) {
    if (doubts.has(doubt)) keep(doubts.all().filter((d) => d.sending.key !== doubt.sending.key));
  },
};
