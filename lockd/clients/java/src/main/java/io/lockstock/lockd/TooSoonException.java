package io.lockstock.lockd;

import java.time.Duration;
import java.util.Optional;

/** How a skip reaches {@link Locker#oncePer}, which returns it: thrown from a scheduled task, it would end the schedule. */
final class TooSoonException extends LockException {
  private static final long serialVersionUID = 1L;

  private final String owner;
  private final Long beganMsAgo;

  TooSoonException(String message, String owner, Long beganMsAgo) {
    super("too_soon", message, null);
    this.owner = owner;
    this.beganMsAgo = beganMsAgo;
  }

  Skip skip() {
    return new Skip(getMessage(), owner, Optional.ofNullable(beganMsAgo).map(Duration::ofMillis));
  }
}
