// The fields of forms.

import { h } from './dom.js';

/** @type {(label: string, attributes: Attributes) => Child} */
export const field = (label, attributes) => h('label', null, h('span', null, label), h('input', { autocomplete: 'off', ...attributes }));

/** @type {(label: string, name: string, attributes?: Attributes) => Child} */
export const unitsField = (label, name, attributes) =>
  field(label, { name, type: 'number', inputmode: 'numeric', min: 1, max: 1e12, required: true, ...attributes });

export const reasonField = () => field('Reason (optional)', { name: 'reason', maxlength: 1000 });

/** @type {(label: string, name: string, options: [value: string, text: string][]) => Child} */
export const choiceField = (label, name, options) => h('label', null, h('span', null, label),
  h('select', { name, required: true }, h('option', { value: '' }, 'Choose…'), options.map(([value, text]) => h('option', { value }, text))));

/** @param {HTMLFormElement} form */
export const valuesOf = (form) => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]));

// entriesOf says what was entered, a line for each field.
/** @param {HTMLFormElement} form */
export const entriesOf = (form) => [...form.querySelectorAll('label')].flatMap((label) => {
  const value = label.querySelector('input')?.value ?? label.querySelector('option:checked')?.textContent;
  return value ? [`${label.firstChild?.textContent}: ${value}`] : [];
});
