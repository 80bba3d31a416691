// The audit. It reads every row, so it runs only when asked.

import { get } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { card, empty, number, problemNote, table, time } from '../lib/parts.js';

const columns = [
  { title: 'Rule', kind: 'lead', cell: (v) => [h('strong', null, v.rule), h('code', null, v.resource)] },
  { title: 'What is wrong', kind: 'wide', cell: (v) => v.detail },
];

function report({ ok, violations }, started) {
  const when = `As of ${time(started)}. It took ${number(Date.now() - started)} ms.`;
  if (ok) return h('div', { class: 'clean' }, empty('Everything adds up', when));
  return [
    problemNote(`Violations listed: ${number(violations.length)}. ${when}`),
    table(columns, violations, (v) => violations.indexOf(v)),
  ];
}

export function auditPage() {
  const result = h('div', { 'aria-live': 'polite' },
    empty('Not run yet', 'The audit checks counts, ledger, orders, claims and bookings against each other, in one snapshot. It can take seconds.'));
  const button = h('button', { class: 'primary', onclick: run }, 'Run the audit');

  async function run() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = 'true';
    patch(result, empty('Reading every row…'));
    const started = Date.now();
    try {
      patch(result, report(await get('v1/audit'), started));
    } catch (problem) {
      patch(result, problemNote(problem.message, problem.status === 503 && ' The command “inventory audit” has no time limit.'));
    }
    button.ariaDisabled = null;
  }

  return [h('h1', { class: 'unseen' }, 'Audit'), card('Audit', button, result)];
}
