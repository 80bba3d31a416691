package io.lockstock.lockd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The right to hold one or more locks. It renews itself until it is closed or lost, and is safe for concurrent use.
 *
 * <p>If it is lost, the thread that acquired it is interrupted, unless the request gave {@linkplain LockRequest#onLoss
 * a callback}. That interrupt never comes after {@link #close} has begun.
 */
public final class Lease implements AutoCloseable {
  private final long fence;
  private final Thread holder = Thread.currentThread();
  private final Consumer<LeaseLostException> onLoss; // null to interrupt the holder

  private final Object monitor = new Object(); // guards the rest; not this, on which users may synchronize
  private Grant grant;
  private LockException lastFailure; // of a renewal, since the last that succeeded
  private boolean closed;

  private Lease(Grant grant, Consumer<LeaseLostException> onLoss) {
    this.fence = grant.fence();
    this.grant = grant;
    this.onLoss = onLoss;
  }

  static Lease start(Grant grant, Consumer<LeaseLostException> onLoss) {
    var lease = new Lease(grant, onLoss);
    Replica.THREADS.execute(lease::keep);
    return lease;
  }

  /** Returns a number that is higher than the fence of every earlier exclusive holder. Send it with each write. */
  public long fence() {
    return fence;
  }

  /**
   * Returns false once the lease is closed or may be lost, and from then on. It consults the clock, so it is right
   * even just after a pause of the whole JVM.
   */
  public boolean isHeld() {
    synchronized (monitor) {
      return !closed && !(lastFailure instanceof LeaseLostException) && grant.remaining() > 0;
    }
  }

  /**
   * Frees the locks. Any thread may call this, and an interrupted one stays interrupted. If lockd cannot be reached,
   * the locks are free within one TTL, and that is no error. Closing again does nothing.
   *
   * @throws LeaseLostException if the lease had been lost
   */
  @Override
  public void close() {
    LeaseLostException loss;
    Grant last;
    synchronized (monitor) {
      if (closed) {
        return;
      }
      loss = isHeld() ? null : loss();
      last = grant;
      closed = true;
      monitor.notifyAll();
    }
    // A lease that may be lost may also still be blocking others. join, unlike get, is deaf to interrupts.
    LeaseLostException reported = CompletableFuture.supplyAsync(last::release, Replica.THREADS).join();
    if (loss != null || reported != null) {
      throw loss != null ? loss : reported;
    }
  }

  /** Renews the lease until it ends, and then tells the holder if that was a loss. */
  private void keep() {
    try {
      while (awaitRenewal()) {
        try {
          record(grant.renew(), null); // only this thread writes the field
        } catch (LockException e) {
          record(grant, e);
        }
      }
    } catch (InterruptedException e) {
      // Nothing here interrupts this thread. If something else does, the holder must still be told.
      synchronized (monitor) {
        lastFailure = new LeaseLostException("the lease is lost: its renewals were interrupted", e);
      }
    }
    tellHolder();
  }

  /** Waits until the next attempt is due, and returns false if the lease ends first. */
  private boolean awaitRenewal() throws InterruptedException {
    synchronized (monitor) {
      long pause = lastFailure == null ? grant.untilRenewal() : Math.min(grant.period() / 8, grant.remaining());
      if (isHeld()) {
        NANOSECONDS.timedWait(monitor, pause); // a spurious wake-up only renews early
      }
      return isHeld();
    }
  }

  private void record(Grant current, LockException failure) {
    synchronized (monitor) {
      if (isHeld()) { // a lost lease stays lost, whatever a late answer says
        grant = current;
        lastFailure = failure;
      } else if (failure != null && lastFailure == null) {
        lastFailure = failure;
      }
    }
  }

  private void tellHolder() {
    LeaseLostException loss;
    synchronized (monitor) {
      if (closed) {
        return;
      }
      if (onLoss == null) {
        holder.interrupt();
        return;
      }
      loss = loss();
    }
    onLoss.accept(loss);
  }

  /** Returns a new exception each time, because try-with-resources cannot add one to itself as suppressed. */
  private LeaseLostException loss() {
    return lastFailure instanceof LeaseLostException
        ? new LeaseLostException(lastFailure.getMessage(), lastFailure.getCause())
        : new LeaseLostException("the lease is lost: it could not be renewed in time", lastFailure);
  }
}
