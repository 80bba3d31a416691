// A notice, above every page, of each change that may have applied.

import { resend } from '../lib/change.js';
import { h, part, patch } from '../lib/dom.js';
import { doubts } from '../lib/doubts.js';

export const showUnanswered = () => patch(part('#doubts'), doubts.all().map((doubt) =>
  h('div', { class: 'doubt', role: 'alert', 'data-key': doubt.sending.key },
    h('p', null, h('strong', null, doubt.title), ' got no answer, and may have applied.'),
    h('button', { class: 'primary', onclick: () => resend(doubt) }, 'Try again'),
    h('button', { onclick: () => doubts.drop(doubt) }, 'I have checked'))));
