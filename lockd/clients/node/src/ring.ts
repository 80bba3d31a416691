import { UnavailableError } from "./errors.js";
import type { Replica } from "./replica.js";

/** The replicas of one lockd. Calls go to one until it is unavailable, and then to the next. */
export class Ring {
  #replicas: readonly Replica[];

  constructor(replicas: readonly Replica[]) {
    if (replicas.length === 0) throw new TypeError("urls must have at least one URL");
    this.#replicas = replicas;
  }

  /** Tries the replicas in turn, each at most once, until one is available. */
  async call<T>(attempt: (replica: Replica) => Promise<T>, attempts = Infinity): Promise<T> {
    let failure: unknown;
    for (const replica of this.#replicas.slice(0, attempts)) {
      try {
        return await attempt(replica);
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        failure = error;
        this.#replicas = [...this.#replicas.filter((other) => other !== replica), replica];
      }
    }
    throw failure;
  }
}
