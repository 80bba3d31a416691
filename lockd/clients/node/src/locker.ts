import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { SecureContextOptions } from "node:tls";

import { LeaseLostError, LockHeldError, TooSoonError, UnavailableError } from "./errors.js";
import { Grant } from "./grant.js";
import { Lease } from "./lease.js";
import { Replica } from "./replica.js";
import { Ring } from "./ring.js";
import type { Acquisition } from "./wire.js";

const MIN_BACK_OFF_MS = 100;
const MAX_BACK_OFF_MS = 2_000;
const DAY_MS = 86_400_000;

/** Ends a wait without limit at URLs that have never answered, which may be mistyped. */
const FIRST_ANSWER_TIMEOUT_MS = 5_000;

export interface LockerOptions {
  /** The replicas of one lockd, such as `https://lockd-1:7070`. Each may end in a base path. */
  urls: readonly string[];
  /** The secret of an API key. */
  apiKey?: string;
  /** `ca` for a private CA, and `cert` and `key` for a client certificate. */
  tls?: SecureContextOptions;
  /**
   * How long one request stands in line: four minutes, unless this says otherwise. A longer
   * wait is made of several requests, and each joins the back of the line.
   */
  requestWaitMs?: number;
}

export interface LockOptions {
  /** How long to wait in line. The default is without limit, and 0 does not queue. */
  waitMs?: number;
  /** Ends the wait, with the signal's reason. It has no effect on a lease that has been granted. */
  signal?: AbortSignal;
  /** How long the lease outlives a holder that stops renewing it. The default is lockd's `--lock-ttl`. */
  ttlMs?: number;
  /** A label for people. The default is `host:pid`. */
  owner?: string;
  /** Shared leases hold a lock together, and keep exclusive ones out. The default is exclusive. */
  mode?: "exclusive" | "shared";
  /** Makes the one name a semaphore for this many holders. */
  permits?: number;
}

/** What to do under a lease. It must stop when the lease's signal aborts. */
export type Work<T> = (lease: Lease) => T | PromiseLike<T>;

/** What became of a call to {@link Locker.oncePer}. */
export type Run<T> =
  | { ran: true; value: T }
  | {
      ran: false;
      /** Why the run was skipped, as a sentence for a log. */
      reason: string;
      /** Who began the last run, or else who holds the lock. */
      owner: string;
      /** When the last run began. It is undefined if a run is due but the lock is held. */
      beganMsAgo: number | undefined;
    };

/** A client of lockd. It connects when it is used, and needs no closing. */
export class Locker {
  readonly #ring: Ring;
  readonly #requestWaitMs: number;
  #answered = false;

  constructor({ urls, apiKey, tls, requestWaitMs = 240_000 }: LockerOptions) {
    if (typeof urls !== "object") throw new TypeError("urls must be an array of URLs");
    this.#ring = new Ring(urls.map((url) => new Replica(url, apiKey, tls)));
    this.#requestWaitMs = within("requestWaitMs", requestWaitMs, 1, DAY_MS);
  }

  /**
   * Waits for all the names, runs `work` under their lease, and releases it when the work has settled.
   *
   * @throws {LeaseLostError} if the lease was lost meanwhile, with any error of the work as its cause.
   */
  async withLock<T>(names: string | readonly string[], work: Work<T>, options?: LockOptions): Promise<T> {
    checkWork(work);
    return runUnder(await this.acquire(names, options), work);
  }

  /**
   * Runs `work` as {@link withLock} does, unless a run of that name began less than `periodMs`
   * ago, on any host, or holds the lock now. It never queues. A run that fails uses up its period too.
   */
  async oncePer<T>(
    name: string,
    periodMs: number,
    work: Work<T>,
    { signal, ...options }: Pick<LockOptions, "signal" | "ttlMs" | "owner"> = {},
  ): Promise<Run<T>> {
    checkWork(work);
    const request = { ...acquisition(name, options), once_per_ms: within("periodMs", periodMs, 1_000, 31 * DAY_MS) };
    let lease: Lease;
    try {
      lease = await this.#wait(request, 0, signal);
    } catch (error) {
      if (!(error instanceof TooSoonError)) throw error;
      return { ran: false, reason: error.message, owner: error.owner, beganMsAgo: error.beganMsAgo };
    }
    return { ran: true, value: await runUnder(lease, work) };
  }

  /**
   * Waits for all the names, and returns their lease, which the caller must release. The wait
   * outlasts a restart of lockd, and keeps the process alive.
   *
   * @throws {LockHeldError} if the wait is over and the lock is busy.
   * @throws {UnavailableError} if the wait is over and lockd does not answer.
   */
  async acquire(names: string | readonly string[], options: LockOptions = {}): Promise<Lease> {
    const { waitMs = Infinity, signal, ...rest } = options;
    return this.#wait(acquisition(names, rest), within("waitMs", waitMs, 0, Infinity), signal);
  }

  async #wait(request: Acquisition, waitMs: number, signal?: AbortSignal): Promise<Lease> {
    const start = performance.now();
    const mayBeMistyped = () => waitMs === Infinity && !this.#answered;
    for (let backOffMs = MIN_BACK_OFF_MS; ; ) {
      signal?.throwIfAborted();
      try {
        // Standing in line is silent, so it would not show that lockd was there.
        if (mayBeMistyped()) await this.#ring.call((replica) => replica.greet({ signal }));
        this.#answered ||= waitMs === Infinity;
        return await this.#ask(request, start + waitMs, signal);
      } catch (error) {
        const leftMs = start + (mayBeMistyped() ? FIRST_ANSWER_TIMEOUT_MS : waitMs) - performance.now();
        if (leftMs <= 0) throw error;
        // This request's part of the wait is over, or its grant expired on the way here.
        if (error instanceof LockHeldError || error instanceof LeaseLostError) continue;
        if (!(error instanceof UnavailableError)) throw error;

        // At random, or all the waiters of a replica would come back together.
        const pauseMs = Math.min(leftMs, (backOffMs * (1 + Math.random())) / 2);
        await sleep(pauseMs, null, { signal }).catch(() => signal?.throwIfAborted());
        backOffMs = Math.min(2 * backOffMs, MAX_BACK_OFF_MS);
      }
    }
  }

  async #ask(request: Acquisition, waitUntil: number, signal?: AbortSignal): Promise<Lease> {
    const grant = await this.#ring.call(async (replica) => {
      const sent = performance.now();
      const body = { ...request, wait_ms: Math.ceil(Math.min(Math.max(waitUntil - sent, 0), this.#requestWaitMs)) };
      return new Grant(this.#ring, await replica.send("POST", "/v1/leases", { body, signal }), sent);
    });
    this.#answered = true;
    await grant.freshen(signal);
    return new Lease(grant);
  }
}

async function runUnder<T>(lease: Lease, work: Work<T>): Promise<T> {
  let value: T;
  try {
    value = await work(lease);
  } catch (error) {
    await lease.release().catch((loss: unknown) => {
      throw loss instanceof LeaseLostError && loss !== error ? new LeaseLostError(loss.message, { cause: error }) : loss;
    });
    throw error;
  }
  await lease.release();
  return value;
}

/** Or arguments in the wrong order would wait in line, or use up a period, before they failed. */
function checkWork(work: unknown): void {
  if (typeof work !== "function") throw new TypeError("work must be a function, and comes before the options");
}

/** lockd checks the rest, and names what is wrong. */
function acquisition(names: string | readonly string[], { owner, ttlMs, mode, permits, ...unknown }: LockOptions): Acquisition {
  const [option] = Object.keys(unknown);
  if (option !== undefined) throw new TypeError(`${option} is not an option of this call`);
  return {
    names: typeof names === "string" ? [names] : names,
    owner: owner ?? `${hostname()}:${process.pid}`,
    ttl_ms: ttlMs === undefined ? undefined : within("ttlMs", ttlMs, 100, 3_600_000),
    mode,
    permits: permits === undefined ? undefined : within("permits", permits, 1, 1_000),
  };
}

/** Rounds up a number within its limits. It refuses NaN and undefined, which JSON would quietly turn into no value at all. */
function within(name: string, value: number, min: number, max: number): number {
  if (!(value >= min && value <= max)) throw new RangeError(`${name} must be from ${min} to ${max}, not ${value}`);
  return Math.ceil(value);
}
