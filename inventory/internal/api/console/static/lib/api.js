// Calls the inventory. Paths are relative, so the console works under a proxy's prefix.

import { Problem, problemOf } from './problem.js';
import { session } from './session.js';

const timeout = 30_000;
const maxIds = 100; // in one request for a list

// A header is bytes, and the service reads them as UTF-8.
/** @param {string} text */
const bytesOf = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// A booking's details may have a whole number too long for a double, such as an identity card's.
/** @type {(name: string, value: unknown, context?: { source?: string }) => unknown} */
const keepDigits = (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source ?? value : value);

/** @type {<Answer>(path: string, secret: string, init?: RequestInit) => Promise<Answer>} */
async function call(path, secret, init = {}) {
  let response;
  try {
    const headers = new Headers(init.headers);
    headers.set('Cache-Control', 'no-cache'); // a clerk's count depends on the version that was read
    if (secret) headers.set('Authorization', `Bearer ${bytesOf(secret)}`);
    response = await fetch(path, { ...init, headers, cache: 'no-store', signal: AbortSignal.timeout(timeout) });
  } catch {
    throw new Problem(0, 'the inventory does not answer');
  }
  const body = await response.text().then((text) => JSON.parse(text, keepDigits)).catch(() => null);
  if (response.ok && body) return body;
  if (body?.detail) throw new Problem(response.status, body.detail, body.code);
  throw new Problem(0, `the inventory does not answer (HTTP ${response.status})`);
}

/** @type {<Answer>(path: string, init?: RequestInit) => Promise<Answer>} */
async function callSignedIn(path, init) {
  const secret = session.get('key');
  try {
    return await call(path, secret, init);
  } catch (thrown) {
    // A moment later, so that a change which was turned away is no longer in doubt.
    if (problemOf(thrown).status === 401) setTimeout(() => secret === session.get('key') && dispatchEvent(new Event('unauthorized')));
    throw thrown;
  }
}

// whose returns the caller that a secret belongs to.
/** @type {(secret: string) => Promise<Caller>} */
export const whose = (secret) => call('whoami', secret);

// queryOf leaves out the parameters that are empty, and repeats those that are lists.
/** @param {Query} params */
export function queryOf(params) {
  const pairs = Object.entries(params).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, String(value)]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : '';
}

/** @type {<Answer>(path: string, params?: Query) => Promise<Answer>} */
export const get = (path, params = {}) => callSignedIn(path + queryOf(params));

// byId returns those of some products or calendars that exist.
/**
 * @template {{ id: string }} Found
 * @param {string} collection
 * @param {string[]} ids
 * @returns {Promise<Map<string, Found>>}
 */
export async function byId(collection, ids) {
  const found = new Map();
  for (const wanted = [...new Set(ids)]; wanted.length;) {
    /** @type {Record<string, Found[]>} */
    const page = await get(`v1/${collection}`, { id: wanted.splice(0, maxIds), limit: maxIds });
    page[collection]?.forEach((one) => found.set(one.id, one));
  }
  return found;
}

/** @type {<Answer>(sending: Sending) => Promise<Answer>} */
export const send = ({ method, path, body, key }) =>
  callSignedIn(path, { method, headers: { 'Content-Type': 'application/json', 'Idempotency-Key': key }, body: JSON.stringify(body) });

// Not crypto.randomUUID, which a page served over plain HTTP does not have.
export const newIdempotencyKey = () => `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;

/** @type {(collection: string, id: string) => string} */
export const pathOf = (collection, id) => `v1/${collection}/${encodeURIComponent(id)}`;
