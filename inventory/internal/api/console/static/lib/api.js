// Calls the inventory. Paths are relative, so the console works under a proxy's prefix.

const keyName = 'lockstock-key';
const timeout = 30_000;

// The API key lasts as long as the tab.
export const key = {
  get: () => sessionStorage.getItem(keyName),
  keep: (secret) => sessionStorage.setItem(keyName, secret),
  forget: () => sessionStorage.removeItem(keyName),
};

// A Problem is a failed call. Its status is 0 if the inventory did not answer, though a proxy may have.
export class Problem extends Error {
  constructor(status, detail) {
    super(`${detail[0].toUpperCase()}${detail.slice(1)}.`);
    this.status = status;
  }

  // A change that is not settled may have applied.
  get settled() {
    return this.status >= 400 && this.status < 500 && this.status !== 408 && this.status !== 429;
  }
}

// A header is bytes, and the service reads them as UTF-8.
const bytesOf = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// A booking's details may have a whole number too long for a double, such as an identity card's.
const keepDigits = (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source ?? value : value);

async function call(path, { secret = key.get(), headers = {}, ...init } = {}) {
  if (secret) headers.Authorization = `Bearer ${bytesOf(secret)}`;
  let response;
  try {
    response = await fetch(path, { ...init, headers, cache: 'no-store', signal: AbortSignal.timeout(timeout) });
  } catch {
    throw new Problem(0, 'the inventory does not answer');
  }
  const body = await response.text().then((text) => JSON.parse(text, keepDigits)).catch(() => null);
  if (response.ok && body) return body;
  if (body?.detail) throw new Problem(response.status, body.detail);
  throw new Problem(0, `the inventory does not answer (HTTP ${response.status})`);
}

async function callSignedIn(path, init) {
  const secret = key.get();
  try {
    return await call(path, init);
  } catch (problem) {
    if (problem.status === 401 && secret === key.get()) dispatchEvent(new Event('unauthorized'));
    throw problem;
  }
}

// whose returns the caller that a secret belongs to.
export const whose = (secret) => call('whoami', { secret });

// get leaves out the parameters that are empty.
export function get(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return callSignedIn(query ? `${path}?${query}` : path);
}

export function send({ method = 'POST', path, body }, idempotencyKey) {
  const headers = { 'Content-Type': 'application/json', 'Idempotency-Key': idempotencyKey };
  return callSignedIn(path, { method, headers, body: JSON.stringify(body) });
}

// Not crypto.randomUUID, which a page served over plain HTTP does not have.
export const newIdempotencyKey = () => `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;

export const pathOf = (collection, id) => `v1/${collection}/${encodeURIComponent(id)}`;
