package io.lockstock.lockd;

import java.time.Duration;
import java.util.Optional;

/**
 * Why {@link Locker#oncePer} did not run its work.
 *
 * @param reason a sentence for a log
 * @param owner who holds the lock now, or else who began the last run
 * @param beganAgo when the last run began, or empty if the lock is held now
 */
public record Skip(String reason, String owner, Optional<Duration> beganAgo) {}
