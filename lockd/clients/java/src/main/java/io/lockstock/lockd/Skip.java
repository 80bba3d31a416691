package io.lockstock.lockd;

import java.time.Duration;
import java.util.Optional;

/**
 * Why {@link Locker#oncePer} did not run its work.
 *
 * @param reason a sentence for a log
 * @param owner who began the last run, or else who holds the lock
 * @param beganAgo when the last run began, or empty if a run is due but the lock is held
 */
public record Skip(String reason, String owner, Optional<Duration> beganAgo) {}
