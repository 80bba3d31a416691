// A dialog that the tap or key which opened it cannot also answer.

import { h } from './dom.js';

const doubleTap = 500; // the usual longest gap between two taps, in milliseconds

// A held Enter repeats, and would press each button that gets the focus.
addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && event.repeat) event.preventDefault();
}, { capture: true });

// openDialog shows a form. Its buttons do nothing until it is ready: a moment has passed, or its user has typed.
/** @type {(title: string, form: HTMLFormElement) => HTMLDialogElement} */
export function openDialog(title, form) {
  /** @type {HTMLDialogElement} */
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove() }, form);
  const ready = () => dialog.classList.add('ready');
  setTimeout(ready, doubleTap);
  dialog.addEventListener('input', ready);

  // Enter, on a button or in a field, comes as a click too.
  dialog.addEventListener('click', (event) => {
    const early = !dialog.classList.contains('ready') || event.detail > 1;
    if (!early || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });

  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
