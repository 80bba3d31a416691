package io.lockstock.lockd;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * What to lock, and how. It is immutable: each method returns a changed copy. lockd checks the values when the request
 * is sent, and a {@link LockException} with the code {@code invalid} then names what is wrong.
 */
public final class LockRequest {
  static final long FOREVER = Long.MAX_VALUE;

  private final JsonObject body;
  private final long wait;
  private final Consumer<LeaseLostException> onLoss;

  private LockRequest(JsonObject body, long wait, Consumer<LeaseLostException> onLoss) {
    this.body = body;
    this.wait = wait;
    this.onLoss = onLoss;
  }

  /** Asks for an exclusive lease on all of the names or none, and waits for it without limit. */
  public static LockRequest of(String... names) {
    return of(List.of(names));
  }

  /** Is {@link #of(String...)} for a collection. */
  public static LockRequest of(Collection<String> names) {
    var array = new JsonArray();
    List.copyOf(names).forEach(array::add);
    var body = new JsonObject();
    body.add("names", array);
    return new LockRequest(body, FOREVER, null);
  }

  /** Limits the wait in line. Zero does not queue. */
  public LockRequest waitAtMost(Duration limit) {
    if (limit.isNegative()) {
      throw new IllegalArgumentException("the wait " + limit + " is negative");
    }
    return new LockRequest(body, limit.compareTo(Duration.ofNanos(FOREVER)) < 0 ? limit.toNanos() : FOREVER, onLoss);
  }

  /** Sets how long the lease outlives a holder that stops renewing it. The default is lockd's {@code --lock-ttl}. */
  public LockRequest ttl(Duration ttl) {
    return with("ttl_ms", new JsonPrimitive(ttl.toMillis()));
  }

  /** Labels the lease for people. The default is {@code host:pid}. */
  public LockRequest owner(String owner) {
    return with("owner", new JsonPrimitive(owner));
  }

  /** Asks for a shared lease. Shared leases hold a lock together, and keep exclusive ones out. */
  public LockRequest shared() {
    return with("mode", new JsonPrimitive("shared"));
  }

  /** Makes the one name a semaphore for this many holders. */
  public LockRequest permits(int permits) {
    return with("permits", new JsonPrimitive(permits));
  }

  /**
   * Has a loss call back, in place of interrupting the thread that acquired the lease. The callback runs at most once,
   * on a thread of this library, and may close the lease.
   */
  public LockRequest onLoss(Consumer<LeaseLostException> callback) {
    return new LockRequest(body, wait, Objects.requireNonNull(callback, "callback"));
  }

  LockRequest oncePer(Duration period) {
    return with("once_per_ms", new JsonPrimitive(period.toMillis())).waitAtMost(Duration.ZERO);
  }

  JsonObject body(String defaultOwner) {
    return body.has("owner") ? body : owner(defaultOwner).body;
  }

  long waitNanos() {
    return wait;
  }

  Consumer<LeaseLostException> lossCallback() {
    return onLoss;
  }

  private LockRequest with(String field, JsonPrimitive value) {
    JsonObject changed = body.deepCopy();
    changed.add(field, value);
    return new LockRequest(changed, wait, onLoss);
  }
}
