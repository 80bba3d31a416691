// Asks again and again, and says when an answer is late.

import { Problem, problemOf } from './problem.js';

// With a poll each second, a service that hangs shows within 2.5 s.
const patience = 1500;

export const late = new Problem(0, 'the inventory is slow to answer');

// poll rests while the tab is hidden, and stops at the signal. It returns a function that asks at once.
/**
 * @template Answer
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {number} options.every
 * @param {() => Promise<Answer>} options.load
 * @param {(answer: Answer) => void} options.answered
 * @param {(problem: Problem) => void} options.failed
 */
export function poll({ signal, every, load, answered, failed }) {
  let next = 0;
  let watch = 0; // runs from the oldest question that has no answer
  let latest = 0;

  async function refresh() {
    clearTimeout(next);
    if (signal.aborted || document.hidden) return;
    const turn = ++latest;
    watch ||= setTimeout(() => signal.aborted || failed(late), patience);
    const report = await load().then((answer) => () => answered(answer), (thrown) => () => failed(problemOf(thrown)));
    if (signal.aborted || turn !== latest) return;
    clearTimeout(watch);
    watch = 0;
    next = setTimeout(refresh, every);
    report();
  }

  document.addEventListener('visibilitychange', refresh, { signal });
  addEventListener('changed', refresh, { signal });
  refresh();
  return refresh;
}
