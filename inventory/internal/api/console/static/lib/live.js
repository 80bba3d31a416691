// Keeps part of a page up to date.

import { h, patch } from './dom.js';
import { empty, problemNote } from './parts.js';

// showLink says in the header whether the page can be believed. With no state it says nothing.
export function showLink(state) {
  patch(document.getElementById('link'), state && h('span', { class: state === 'Live' ? 'good' : 'bad' }, state));
}

function linkAfter(problem) {
  if (problem?.status === 0) return 'Offline';
  return document.querySelector('.stale') ? 'Out of date' : 'Live';
}

// live polls load, and patches its element with what draw makes of the answer. It
// rests while the tab is hidden, and stops at the signal. After a failure it keeps
// the last answer in view, marked as stale.
export function live({ signal, load, draw, every = 1000 }) {
  const trouble = h('div');
  const content = h('div', { tabindex: -1 }, empty('Loading…'));
  let timer;
  let latest = 0;
  let drawn = false;

  async function refresh() {
    clearTimeout(timer);
    if (signal.aborted || document.hidden) return;
    const turn = ++latest;
    const { answer, problem } = await load().then((answer) => ({ answer }), (problem) => ({ problem }));
    if (signal.aborted || turn !== latest) return;
    timer = setTimeout(refresh, every);

    patch(trouble, problem && problemNote(problem.message, !problem.settled && ' Trying again.'));
    content.classList.toggle('stale', Boolean(problem) && drawn);
    showLink(linkAfter(problem));
    if (!problem || !drawn) patch(content, !problem && draw(answer));
    drawn ||= !problem;
  }

  document.addEventListener('visibilitychange', refresh, { signal });
  addEventListener('changed', refresh, { signal });
  refresh();
  return { element: h('div', null, trouble, content), refresh };
}
