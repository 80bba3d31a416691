package io.lockstock.lockd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.net.URLEncoder;
import java.util.concurrent.atomic.AtomicInteger;

/** A lease as lockd knows it, for one TTL. Renewing it gives a new grant. */
final class Grant {
  private final Ring ring;
  private final String path;
  private final long fence;
  private final long start; // no later than the moment when the store started the TTL
  private final long ttl;

  private Grant(Ring ring, String path, long fence, long start, Answer answer) {
    this.ring = ring;
    this.path = path;
    this.fence = fence;
    this.start = start;
    this.ttl = MILLISECONDS.toNanos(answer.ttlMs());
  }

  static Grant of(Ring ring, Answer answer, long sent) {
    String path = "/v1/leases/" + URLEncoder.encode(answer.id(), UTF_8).replace("+", "%20");
    long waited = Math.min(MILLISECONDS.toNanos(answer.waitedMs()), System.nanoTime() - sent); // lockd's clock may run faster
    return new Grant(ring, path, answer.fence(), sent + waited, answer);
  }

  long fence() {
    return fence;
  }

  /** Returns the time between renewals, which leaves room for more tries. */
  long period() {
    return ttl / 3;
  }

  long untilRenewal() {
    return period() - (System.nanoTime() - start);
  }

  /** Returns how much longer the holder may work. The last tenth of the TTL covers clock drift and a late timer. */
  long remaining() {
    return ttl - ttl / 10 - (System.nanoTime() - start);
  }

  /** Renews a grant that was slow to arrive, so that its holder starts with most of a TTL. */
  Grant fresh() throws InterruptedException {
    return untilRenewal() > 0 ? this : ring.tryEach(replica -> renewAt(replica, Replica.ANSWER_TIMEOUT));
  }

  /** Makes one attempt, which ends in time for another and never after this grant has run out. */
  Grant renew() throws InterruptedException {
    return ring.tryOne(replica -> renewAt(replica, Math.min(Replica.ANSWER_TIMEOUT, Math.min(period(), remaining()))));
  }

  /** Returns the loss if lockd says that the lease had ended, and otherwise null. If lockd cannot be told, the lease expires. */
  LeaseLostException release() {
    var attempts = new AtomicInteger();
    try {
      ring.tryEach(replica -> {
        attempts.incrementAndGet();
        return replica.send("DELETE", path, Replica.ANSWER_TIMEOUT);
      });
      return null;
    } catch (LeaseLostException e) {
      return attempts.get() == 1 ? e : null; // an earlier attempt may have released it, and lost its answer
    } catch (LockException | InterruptedException leftToExpire) {
      return null;
    }
  }

  private Grant renewAt(Replica replica, long timeout) throws InterruptedException {
    long sent = System.nanoTime();
    return new Grant(ring, path, fence, sent, replica.send("POST", path + "/renew", timeout));
  }
}
