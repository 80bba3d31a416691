// Asks for an API key.

import { key, whose } from '../lib/api.js';
import { field } from '../lib/change.js';
import { h, patch } from '../lib/dom.js';
import { problemNote } from '../lib/parts.js';

export function signInPage(why, signedIn) {
  const trouble = h('div', null, why && problemNote(why));

  async function onsubmit(event) {
    event.preventDefault();
    const secret = event.target.elements.secret.value.trim();
    try {
      const caller = await whose(secret);
      key.keep(secret);
      signedIn(caller);
    } catch (problem) {
      patch(trouble, problemNote(problem.status === 401 ? 'That is not the secret of any key.' : problem.message));
    }
  }

  return h('form', { class: 'card signin', onsubmit },
    h('h1', null, 'Sign in'),
    h('p', { class: 'muted' }, 'Enter the secret of your API key. It is kept until this tab closes.'),
    field('API key', { name: 'secret', type: 'password', required: true, autofocus: true }),
    trouble,
    h('button', { class: 'primary' }, 'Sign in'));
}
