// A failed call, in words for someone who is not an engineer.

/** @type {Record<string, string>} */
const words = {
  forbidden: 'Your key does not allow this.',
  not_found: 'That was not found.',
  busy: 'The inventory is too busy to answer.',
  unavailable: 'The inventory cannot reach its data.',
  outcome_unknown: 'The inventory cannot tell whether it saved this.',
  internal: 'Something went wrong in the inventory.',
};

/** @param {string} text */
export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? '' : '.'}`;

// A Problem's status is 0 if the inventory did not answer, though a proxy may have.
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail, code = '') {
    super(words[code] ?? sentence(detail.replace(/^(body|query|path)\.(\w+): /, (_, where, name) => `the ${name.replaceAll('_', ' ')} `)));
    this.status = status;
    this.code = code;
  }

  // The request was turned away, and sending it again would not help.
  get refused() {
    return this.status >= 400 && this.status < 500 && this.status !== 408 && this.status !== 429;
  }

  // The rules gave this answer, so it is also the answer to every earlier sending under the same key.
  get final() {
    return [404, 409, 422].includes(this.status);
  }
}

/** @param {unknown} thrown */
export const problemOf = (thrown) => (thrown instanceof Problem ? thrown : new Problem(0, String(thrown)));
