// Keeps part of a page up to date, and says when it is not.

import { get } from './api.js';
import { h, part, patch } from './dom.js';
import { empty, problemNote } from './parts.js';
import { late, poll } from './poll.js';

/** @import { Problem } from './problem.js' */

const second = 1000;

// showLink says in the header whether the page can be believed, which is the worst of what its parts say.
export function showLink() {
  const state = ['Offline', 'Out of date', 'Live'].find((s) => document.querySelector(`[data-link="${s}"]`));
  patch(part('#link'), state && h('span', { class: state === 'Live' ? 'good' : 'bad' }, state));
}

/** @type {(problem: Problem | undefined, drawn: boolean) => string} */
function linkAfter(problem, drawn) {
  if (!problem || (problem.refused && !drawn)) return 'Live';
  return problem.status === 0 && problem !== late ? 'Offline' : 'Out of date';
}

// live patches its element with what draw makes of each answer. While answers fail or are
// late, it keeps the last one in view, marked as stale.
/**
 * @template Answer
 * @param {{ signal: AbortSignal, load: () => Promise<Answer>, draw: (answer: Answer) => Child, every?: number }} options
 */
export function live({ signal, load, draw, every = second }) {
  const trouble = h('div');
  const content = h('div', { tabindex: -1 }, empty('Loading…'));
  const element = h('div', { class: 'live' }, trouble, content);
  /** @type {{ own?: Problem, pulse?: Problem }} */
  const problems = {};
  let drawn = false;

  /** @type {(source: 'own' | 'pulse', found?: Problem) => void} */
  function report(source, found) {
    problems[source] = found;
    const problem = problems.own ?? problems.pulse;
    patch(trouble, problem && problemNote(problem.message, !problem.refused && ' Still trying.'));
    if (problem && !drawn) patch(content);
    content.classList.toggle('stale', Boolean(problem) && drawn);
    if (problem || drawn) element.dataset.link = linkAfter(problem, drawn);
    showLink();
  }

  /** @param {Answer} answer */
  function answered(answer) {
    patch(content, draw(answer));
    drawn = true;
    report('own');
  }

  const refresh = poll({ signal, every, load, answered, failed: (problem) => report('own', problem) });
  // What is too costly to ask each second has a pulse: a cheap read that every key may make.
  if (every > second) {
    poll({
      signal, every: second, load: () => get('v1/calendars', { limit: 1 }),
      answered: () => report('pulse'), failed: (problem) => report('pulse', problem),
    });
  }
  return { element, content, refresh };
}
