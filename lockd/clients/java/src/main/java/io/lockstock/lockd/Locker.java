package io.lockstock.lockd;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;

/** A client of lockd. It connects when it is used, is safe for concurrent use, and needs no closing. */
public final class Locker {
  private static final long MIN_BACK_OFF = MILLISECONDS.toNanos(100);
  private static final long MAX_BACK_OFF = SECONDS.toNanos(2);

  /** Ends a wait without limit at URLs that have never answered, which may be mistyped. */
  private static final long FIRST_ANSWER_TIMEOUT = SECONDS.toNanos(5);

  private final Ring ring;
  private final long requestWait;
  private final String owner = hostName() + ":" + ProcessHandle.current().pid();
  private volatile boolean answered;

  Locker(Ring ring, Duration requestWait) {
    this.ring = ring;
    this.requestWait = requestWait.toNanos();
  }

  /** Begins a client of the replicas of one lockd, such as {@code https://lockd-1:7070}. Each may end in a base path. */
  public static LockerBuilder builder(String... urls) {
    return new LockerBuilder(List.of(urls));
  }

  /** Takes all the names, and waits in line for them until the thread is interrupted. */
  public Lease acquire(String... names) throws InterruptedException {
    return acquire(LockRequest.of(names));
  }

  /**
   * Waits in line, and returns a lease that the caller must close. The wait outlasts a restart of lockd.
   *
   * @throws LockHeldException if the wait is over and the lock is busy
   * @throws UnavailableException if the wait is over and lockd does not answer
   * @throws InterruptedException if the thread is interrupted, which takes the request out of the line
   */
  public Lease acquire(LockRequest request) throws InterruptedException {
    long start = System.nanoTime();
    LongSupplier waitLeft = () -> request.waitNanos() - (System.nanoTime() - start);
    long backOff = MIN_BACK_OFF;
    while (true) {
      try {
        if (mayBeMistyped(request)) {
          ring.tryEach(Replica::greet); // standing in line is silent, so it would not show that lockd was there
          answered = true;
        }
        return ask(request, waitLeft);
      } catch (LockHeldException | LeaseLostException e) {
        // This request's part of the wait is over, or its grant expired on the way here.
        if (waitLeft.getAsLong() <= 0) {
          throw e;
        }
      } catch (UnavailableException e) {
        long left = mayBeMistyped(request) ? FIRST_ANSWER_TIMEOUT - (System.nanoTime() - start) : waitLeft.getAsLong();
        if (left <= 0) {
          throw e;
        }
        // At random, or all the waiters of a replica would come back together.
        NANOSECONDS.sleep(Math.min(left, ThreadLocalRandom.current().nextLong(backOff / 2, backOff)));
        backOff = Math.min(2 * backOff, MAX_BACK_OFF);
      }
    }
  }

  /**
   * Runs the work on this thread, under the lock of that name, unless a run of that name began less than the period
   * ago, on any host, or holds the lock now. It never queues. A run that fails uses up its period too.
   *
   * @return empty if the work ran, and otherwise why it did not
   * @throws LeaseLostException if the lease was lost during the work
   */
  public <E extends Exception> Optional<Skip> oncePer(String name, Duration period, Work<E> work) throws E, InterruptedException {
    return oncePer(LockRequest.of(name), period, work);
  }

  /** Is {@link #oncePer(String, Duration, Work)} for a request with a TTL, an owner or a callback. */
  public <E extends Exception> Optional<Skip> oncePer(LockRequest request, Duration period, Work<E> work)
      throws E, InterruptedException {
    Lease lease;
    try {
      lease = acquire(request.oncePer(period));
    } catch (TooSoonException e) {
      return Optional.of(e.skip());
    }
    try (lease) {
      work.run(lease);
    }
    return Optional.empty();
  }

  private Lease ask(LockRequest request, LongSupplier waitLeft) throws InterruptedException {
    Grant grant = ring.tryEach(replica -> {
      long sent = System.nanoTime();
      long wait = Math.min(Math.max(waitLeft.getAsLong(), 0), requestWait);
      return Grant.of(ring, replica.acquire(request.body(owner), wait), sent);
    });
    answered = true;
    return Lease.start(grant.fresh(), request.lossCallback());
  }

  private boolean mayBeMistyped(LockRequest request) {
    return request.waitNanos() == LockRequest.FOREVER && !answered;
  }

  private static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "unknown"; // it is only a label
    }
  }

  /** What to do under a lease. */
  @FunctionalInterface
  public interface Work<E extends Exception> {
    /** Does the work, and stops if the lease is lost. */
    void run(Lease lease) throws E, InterruptedException;
  }
}
