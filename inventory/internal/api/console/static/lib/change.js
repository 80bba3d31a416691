// Every change goes through one dialog, which polling never touches.

import { newIdempotencyKey, send } from './api.js';
import { h, patch } from './dom.js';
import { problemNote } from './parts.js';

const toastTime = 5000;
let toastTimer;

function toast(text) {
  const element = document.getElementById('toast');
  patch(element, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patch(element), toastTime);
}

export const field = (label, attributes) => h('label', null, label, h('input', { autocomplete: 'off', ...attributes }));

// change asks for the fields, sends what request makes of their values, and
// announces what done makes of the answer.
export function change({ title, text, fields = [], verb, tone = 'primary', request, done }) {
  const trouble = h('div');
  const submit = h('button', { class: tone, autofocus: !fields.length }, verb);
  const leave = h('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel');
  const form = h('form', { onsubmit },
    h('h2', null, title), h('p', { class: 'muted' }, text), fields, trouble,
    h('footer', null, submit, leave));
  const dialog = h('dialog', { 'aria-label': title, onclose }, form);
  let idempotencyKey = newIdempotencyKey();
  let inDoubt = false; // it was sent, and may have applied

  function doubt(is) {
    inDoubt = is;
    patch(leave, is ? 'Close' : 'Cancel');
  }

  const warn = () => toast(`${title}: it may have applied. Check before you do it again.`);

  function onclose() {
    dialog.remove();
    if (inDoubt) warn();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = 'true';
    doubt(true);
    try {
      toast(done(await send(request(Object.fromEntries(new FormData(form))), idempotencyKey)));
      doubt(false);
      dialog.close();
      dispatchEvent(new Event('changed'));
    } catch (problem) {
      fail(problem);
    }
    submit.ariaDisabled = null;
  }

  // A change that may have applied can only be sent again as it was, under its key.
  function fail({ settled, message }) {
    doubt(!settled);
    if (settled) idempotencyKey = newIdempotencyKey();
    for (const input of form.querySelectorAll('input')) input.readOnly = !settled;
    patch(submit, settled ? verb : 'Try again');
    patch(trouble, problemNote(message, !settled && ' Trying again here is safe: it applies at most once.'));
    if (dialog.open) return;
    if (settled) toast(`${title}: ${message}`);
    else warn();
  }

  document.body.append(dialog);
  dialog.showModal();
}
