package io.lockstock.lockd;

/** No replica of lockd could answer. Try again later. */
public final class UnavailableException extends LockException {
  private static final long serialVersionUID = 1L;

  UnavailableException(String message, Throwable cause) {
    super("unavailable", message, cause);
  }
}
