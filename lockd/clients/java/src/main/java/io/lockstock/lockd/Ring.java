package io.lockstock.lockd;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** The replicas of one lockd. Calls go to one until it is unavailable, and then to the next. */
final class Ring {
  private final List<Replica> replicas;
  private final AtomicInteger current = new AtomicInteger();

  Ring(List<Replica> replicas) {
    this.replicas = replicas;
  }

  /** Tries the replicas in turn, each at most once, until one is available. */
  <T> T tryEach(Attempt<T> attempt) throws InterruptedException {
    return call(attempt, replicas.size());
  }

  /** Tries only the replica whose turn it is. */
  <T> T tryOne(Attempt<T> attempt) throws InterruptedException {
    return call(attempt, 1);
  }

  private <T> T call(Attempt<T> attempt, int attempts) throws InterruptedException {
    int at = current.get();
    for (int made = 1; ; made++) {
      try {
        return attempt.at(replicas.get(at));
      } catch (UnavailableException e) {
        int next = (at + 1) % replicas.size();
        current.compareAndSet(at, next);
        if (made == attempts) {
          throw e;
        }
        at = next;
      }
    }
  }

  interface Attempt<T> {
    T at(Replica replica) throws InterruptedException;
  }
}
