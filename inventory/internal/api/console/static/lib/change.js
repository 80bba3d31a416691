// Every change goes through one dialog, which polling never touches.

import { newIdempotencyKey, send } from './api.js';
import { openDialog } from './dialog.js';
import { h, patch } from './dom.js';
import { doubts } from './doubts.js';
import { entriesOf, valuesOf } from './fields.js';
import { problemNote } from './parts.js';
import { problemOf } from './problem.js';
import { toast } from './toast.js';

// The service keeps an answer for a day. After that, the same key would apply the change again.
const safeToResend = 23 * 3_600_000;

/**
 * Why a change was refused. If it is over, no other entry would help, and the dialog can only be closed.
 * @typedef {{ words: Child, over?: boolean }} Refusal
 */

/**
 * @template Answer
 * @typedef {object} Change
 * @property {string} title
 * @property {string} text
 * @property {Child} [fields]
 * @property {string} verb
 * @property {'primary' | 'danger'} [tone]
 * @property {string} [method]
 * @property {string} path
 * @property {(values: Record<string, string>) => object | string} body The request's body, or what is wrong with the values.
 * @property {(answer: Answer) => string} done What to announce.
 * @property {(code: string) => Refusal | undefined | Promise<Refusal | undefined>} [refused]
 */

// change asks for the fields and sends them. If the same action is still in doubt, that comes first.
/** @type {<Answer>(spec: Change<Answer>) => void} */
export function change(spec) {
  const earlier = doubts.all().find((d) => d.title === spec.title && d.sending.path === spec.path);
  if (earlier) resend(earlier);
  else ask(spec);
}

/** @param {Doubt} doubt */
export function resend(doubt) {
  const { title, text, entries, sending } = doubt;
  ask({
    title, text, fields: entries.map((entry) => h('p', null, entry)), verb: 'Try again', path: sending.path, body: () => sending.body,
    done: () => `${title}: done.`,
    refused: () => ({ words: 'It was refused, and changed nothing. Look at how things stand now before you start again.', over: true }),
  }, doubt);
}

/**
 * @template Answer
 * @param {Change<Answer>} spec
 * @param {Doubt} [saved] What was sent and may have applied. While there is one, the fields are locked and only it is sent.
 */
function ask({ title, text, fields, verb, tone = 'primary', method = 'POST', path, body, done, refused }, saved) {
  if (document.querySelector('dialog[open]')) return;
  const inputs = h('fieldset', null, fields);
  const trouble = h('div');
  const submit = h('button', { class: tone, autofocus: Boolean(saved) || !fields }, verb);
  const leave = h('button', { type: 'button', onclick: () => dialog.close() }, 'Go back');
  const form = h('form', { onsubmit },
    h('h2', null, title), h('p', { class: 'muted' }, text), inputs, trouble, h('footer', null, submit, leave));
  const dialog = openDialog(title, form);
  if (saved) showDoubt('This was sent before, and got no answer.');

  // The answer to an earlier dialog's sending may still come.
  const closeIfAnswered = () => saved && !doubts.has(saved) && dialog.close();
  addEventListener('doubts', closeIfAnswered);
  dialog.addEventListener('close', () => removeEventListener('doubts', closeIfAnswered));

  /** @type {(label: string, note?: Child) => void} */
  function show(label, note) {
    if (saved) submit.focus();
    inputs.disabled = Boolean(saved);
    submit.ariaDisabled = null;
    patch(submit, label);
    patch(leave, saved ? 'Close' : 'Go back');
    patch(trouble, note && problemNote(note));
  }

  /** @param {string} why */
  function showDoubt(why) {
    show('Try again', `${why} The change may have applied. Trying again is safe: it applies at most once.`);
  }

  /** @param {Refusal} refusal */
  function showRefusal({ words, over }) {
    show(verb, words);
    if (!dialog.open) toast(`${title}: ${trouble.textContent}`);
    if (over) {
      submit.remove();
      inputs.remove();
      patch(leave, 'Close');
    }
    (form.querySelector('input') ?? leave).focus();
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    if (saved && Date.now() - saved.at > safeToResend) {
      showRefusal({ words: 'It is too old to send again safely. Check whether it applied.', over: true });
    } else if (saved) {
      attempt(saved, false);
    } else {
      const made = body(valuesOf(form));
      if (typeof made === 'string') return show(verb, made);
      saved = { title, text, entries: entriesOf(form), sending: { method, path, body: made, key: newIdempotencyKey() }, at: Date.now() };
      doubts.add(saved);
      attempt(saved, true);
    }
  }

  /** @type {(doubt: Doubt, first: boolean) => Promise<void>} */
  async function attempt(doubt, first) {
    show('Sending…');
    submit.ariaDisabled = 'true';
    try {
      /** @type {Answer} */
      const answer = await send(doubt.sending);
      doubts.drop(doubt);
      dialog.close();
      toast(done(answer));
    } catch (thrown) {
      const problem = problemOf(thrown);
      if (!(first ? problem.refused : problem.final)) return showDoubt(problem.message);
      saved = undefined;
      doubts.drop(doubt);
      const refusal = await Promise.resolve(refused?.(problem.code)).catch(() => undefined);
      showRefusal(refusal ?? { words: problem.message });
    }
    dispatchEvent(new Event('changed'));
  }
}
