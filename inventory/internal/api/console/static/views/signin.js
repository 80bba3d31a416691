// Asks for an API key.

import { whose } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { field, valuesOf } from '../lib/fields.js';
import { problemNote } from '../lib/parts.js';
import { problemOf } from '../lib/problem.js';
import { session } from '../lib/session.js';

/** @type {(notes: string[], signedIn: (caller: Caller) => void) => Child} */
export function signInPage(notes, signedIn) {
  const trouble = h('div', null, notes.length > 0 && problemNote(notes.join(' ')));
  const form = h('form', { class: 'card signin', onsubmit },
    h('h1', null, 'Sign in'),
    h('p', { class: 'muted' }, 'Enter the secret of your API key. It is kept until this tab closes.'),
    field('API key', { name: 'secret', type: 'password', required: true, autofocus: true }),
    trouble,
    h('button', { class: 'primary' }, 'Sign in'));

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const { secret = '' } = valuesOf(form);
    try {
      const caller = await whose(secret);
      session.set('key', secret);
      signedIn(caller);
    } catch (thrown) {
      const problem = problemOf(thrown);
      patch(trouble, problemNote(problem.status === 401 ? 'That is not the secret of any key.' : problem.message));
    }
  }

  return form;
}
