// The audit. It reads every row, so it runs only when asked.

import { get } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { card, empty, linkTo, number, problemNote, table, time } from '../lib/parts.js';
import { problemOf, sentence } from '../lib/problem.js';

/** @param {Violation} violation */
function subject({ resource }) {
  const [, kind, id] = /^(\w+)\/(.+)$/.exec(resource) ?? [];
  return kind && id ? [linkTo(`${kind}s`, { id }, id), h('small', { class: 'capital' }, kind)] : 'A damaged record';
}

/** @type {Column<Violation>[]} */
const columns = [
  { title: 'Where', kind: 'lead', cell: subject },
  { title: 'What is wrong', kind: 'wide', cell: (v) => sentence(v.detail) },
];

/** @type {(audit: Audit, started: number) => Child} */
function report({ ok, violations, truncated }, started) {
  const when = `As of ${time(started)}.`;
  if (ok) return h('div', { class: 'clean' }, empty('Everything adds up', when));
  const found = `${number(violations.length)} ${violations.length === 1 ? 'problem' : 'problems'}`;
  return [
    problemNote(truncated ? `The audit stopped at ${found}, and there are more.` : `The audit found ${found}.`, ` ${when}`),
    table(columns, violations, (_, i) => i),
  ];
}

/** @type {Page} */
export function auditPage() {
  const result = h('div', { 'aria-live': 'polite' },
    empty('Not run yet', 'The audit checks that the stock, the ledger, the orders, the claims and the bookings all agree. It can take seconds.'));
  const button = h('button', { class: 'primary', onclick: run }, 'Run the audit');

  async function run() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = 'true';
    patch(result, empty('Checking everything…'));
    const started = Date.now();
    try {
      patch(result, report(await get('v1/audit'), started));
    } catch (thrown) {
      const problem = problemOf(thrown);
      patch(result, problemNote(problem.message, problem.status === 503 && ' An engineer can run “inventory audit”, which has no time limit.'));
    }
    button.ariaDisabled = null;
  }

  return [h('h1', { class: 'unseen' }, 'Audit'), card('Audit', button, result)];
}
