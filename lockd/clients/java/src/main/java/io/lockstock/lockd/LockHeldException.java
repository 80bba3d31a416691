package io.lockstock.lockd;

import java.util.List;

/** Others were in the way for as long as the request was willing to wait. */
public final class LockHeldException extends LockException {
  private static final long serialVersionUID = 1L;

  private final String[] names;
  private final String owner;

  LockHeldException(String message, String[] names, String owner) {
    super("lock_held", message, null);
    this.names = names;
    this.owner = owner;
  }

  /** Returns those of the request's names that were busy. */
  public List<String> names() {
    return List.of(names);
  }

  /** Returns who was in the way of the first of them. */
  public String owner() {
    return owner;
  }
}
