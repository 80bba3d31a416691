import { setTimeout as sleep } from "node:timers/promises";

import { LeaseLostError } from "./errors.js";
import type { Grant } from "./grant.js";

/**
 * The right to hold one or more locks. It renews itself until it is released or lost, and
 * does not keep the process alive.
 */
export class Lease {
  /** Higher than the fence of every earlier exclusive holder. Send it with each write. */
  readonly fence: number;

  /**
   * Aborts when the lease is released or may be lost. In the second case its reason is a
   * {@link LeaseLostError}. Reading it consults the clock, so it is right even when a blocked
   * event loop has kept timers from running.
   */
  readonly signal: AbortSignal;

  readonly #grant: Grant;
  readonly #end = new AbortController();
  #ended = false;
  #lastFailure: unknown;
  #released?: Promise<void>;

  constructor(grant: Grant) {
    this.#grant = grant;
    this.fence = grant.fence;
    this.signal = beforeEachRead(this.#end.signal, () => {
      if (!this.#ended && performance.now() >= grant.deadline) {
        this.#abort(new LeaseLostError("the lease is lost: it could not be renewed in time", { cause: this.#lastFailure }));
      }
    });
    void this.#keep();
  }

  /** Whether the lease may have ended before it was released. Once true, it stays true. */
  get lost(): boolean {
    return this.signal.reason instanceof LeaseLostError;
  }

  /**
   * Aborts the signal, and then frees the locks. If lockd cannot be reached, they are free
   * within one TTL, and that is no error. Releasing again does nothing more.
   *
   * @throws {LeaseLostError} if the lease had been lost.
   */
  release(): Promise<void> {
    return (this.#released ??= this.#free());
  }

  /** Releases the lease at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }

  async #free(): Promise<void> {
    const lost = this.lost;
    this.#abort(new DOMException("the lease was released", "AbortError"));
    const loss = await this.#grant.release(); // a lease that may be lost may also still be blocking others
    if (lost) throw this.signal.reason;
    if (loss) throw loss;
  }

  #abort(reason: Error): void {
    this.#ended = true;
    this.#end.abort(reason);
  }

  /** Never rejects, because nobody awaits it. */
  async #keep(): Promise<void> {
    const { signal } = this;
    for (let due = this.#grant.renewalDue; !signal.aborted; ) {
      try {
        await sleep(Math.max(Math.min(due, this.#grant.deadline) - performance.now(), 0), null, { signal, ref: false });
        signal.throwIfAborted();
        await this.#grant.renew();
        this.#lastFailure = undefined;
        due = this.#grant.renewalDue;
      } catch (error) {
        if (error instanceof LeaseLostError) this.#abort(error);
        this.#lastFailure = error;
        due = performance.now() + this.#grant.periodMs / 8;
      }
    }
  }
}

/** Has a signal call `update` before it tells its state. It stays a real signal, which every API accepts. */
function beforeEachRead(signal: AbortSignal, update: () => void): AbortSignal {
  for (const property of ["aborted", "reason", "throwIfAborted"]) {
    Object.defineProperty(signal, property, {
      get(): unknown {
        update();
        return Reflect.get(AbortSignal.prototype, property, signal);
      },
    });
  }
  return signal;
}
