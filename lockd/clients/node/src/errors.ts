/** Any failure to take or keep a lock. No message quotes the API key or a lease's id. */
export class LockError extends Error {
  override readonly name: string = "LockError";

  /** @param code lockd's own, such as `invalid` or `forbidden`, or else `tls` or `not_lockd`. */
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Others were in the way for as long as the request was willing to wait. */
export class LockHeldError extends LockError {
  override readonly name = "LockHeldError";

  /**
   * @param names Those of the request's names that were busy.
   * @param owner Who was in the way of the first of them.
   */
  constructor(
    message: string,
    readonly names: readonly string[],
    readonly owner: string,
  ) {
    super("lock_held", message);
  }
}

/** The lease has ended, or may have, so someone else may hold the lock. */
export class LeaseLostError extends LockError {
  override readonly name = "LeaseLostError";

  constructor(message: string, options?: ErrorOptions) {
    super("lease_lost", message, options);
  }
}

/** No replica of lockd could answer. Try again later. */
export class UnavailableError extends LockError {
  override readonly name = "UnavailableError";

  constructor(message: string, options?: ErrorOptions) {
    super("unavailable", message, options);
  }
}

/** How a skip reaches `oncePer`, which returns it. Users never see this one. */
export class TooSoonError extends LockError {
  constructor(
    message: string,
    readonly owner: string,
    readonly beganMsAgo: number | undefined,
  ) {
    super("too_soon", message);
  }
}
