package io.lockstock.lockd;

/** The lease has ended, or may have, so someone else may hold the lock. */
public final class LeaseLostException extends LockException {
  private static final long serialVersionUID = 1L;

  LeaseLostException(String message, Throwable cause) {
    super("lease_lost", message, cause);
  }
}
