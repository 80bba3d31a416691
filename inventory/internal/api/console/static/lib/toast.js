// A message that goes by itself.

import { part, patch } from './dom.js';

const toastTime = 6000;
let timer = 0;

/** @param {string} text */
export function toast(text) {
  patch(part('#toast'), text);
  clearTimeout(timer);
  timer = setTimeout(() => patch(part('#toast')), toastTime);
}
