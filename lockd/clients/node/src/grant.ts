import { LeaseLostError, LockError } from "./errors.js";
import { ANSWER_TIMEOUT_MS, type Call, type Replica } from "./replica.js";
import type { Ring } from "./ring.js";
import { type Answer, required } from "./wire.js";

/** A lease as lockd knows it. Its times are those of `performance.now()`. */
export class Grant {
  readonly fence: number;
  readonly #ring: Ring;
  readonly #path: string;
  #ttlMs: number;
  /** No later than the moment when the store last started the TTL. */
  #start: number;

  constructor(ring: Ring, answer: Answer, sent: number) {
    this.fence = required(answer, "fence");
    this.#ring = ring;
    this.#path = `/v1/leases/${encodeURIComponent(required(answer, "id"))}`;
    this.#ttlMs = required(answer, "ttl_ms");
    this.#start = Math.min(sent + required(answer, "waited_ms"), performance.now()); // lockd's clock may run faster
  }

  /** The time between renewals, which leaves room for more tries. */
  get periodMs(): number {
    return this.#ttlMs / 3;
  }

  get renewalDue(): number {
    return this.#start + this.periodMs;
  }

  /** The last tenth of the TTL covers clock drift and a late timer. */
  get deadline(): number {
    return this.#start + 0.9 * this.#ttlMs;
  }

  /** Renews a grant that was slow to arrive, so that its holder starts with most of a TTL. */
  async freshen(signal?: AbortSignal): Promise<void> {
    if (performance.now() < this.renewalDue) return;
    await this.#ring.call((replica) => this.#renewAt(replica, { signal }));
  }

  /** Makes one attempt, which ends in time for another and never after the deadline. */
  async renew(): Promise<void> {
    const timeoutMs = Math.min(ANSWER_TIMEOUT_MS, this.periodMs, this.deadline - performance.now());
    await this.#ring.call((replica) => this.#renewAt(replica, { timeoutMs, background: true }, this.deadline), 1);
  }

  /** Returns the loss if lockd says that the lease had ended. If lockd cannot be told, the lease expires. */
  async release(): Promise<LeaseLostError | undefined> {
    let attempts = 0;
    try {
      await this.#ring.call((replica) => {
        attempts++;
        return replica.send("DELETE", this.#path);
      });
    } catch (error) {
      if (!(error instanceof LockError)) throw error;
      // An earlier attempt may have released it, and lost its answer.
      if (error instanceof LeaseLostError && attempts === 1) return error;
    }
    return undefined;
  }

  async #renewAt(replica: Replica, call: Call, tooLate = Infinity): Promise<void> {
    const sent = performance.now();
    const ttlMs = required(await replica.send("POST", `${this.#path}/renew`, call), "ttl_ms");
    if (performance.now() >= tooLate) return; // a lost lease stays lost
    this.#start = sent;
    this.#ttlMs = ttlMs;
  }
}
