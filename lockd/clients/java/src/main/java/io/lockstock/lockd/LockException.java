package io.lockstock.lockd;

/** Any failure to take or keep a lock. No message quotes the API key or a lease's id. */
public class LockException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String code;

  LockException(String code, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** Returns lockd's own code, such as {@code invalid} or {@code forbidden}, or else {@code tls} or {@code not_lockd}. */
  public String code() {
    return code;
  }
}
