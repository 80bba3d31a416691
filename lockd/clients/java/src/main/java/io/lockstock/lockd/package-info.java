/**
 * A client of lockd: fair, fenced locks that hold across JVMs. Begin with {@link io.lockstock.lockd.Locker}.
 *
 * <pre>{@code
 * Locker locker = Locker.builder("http://lockd-1:7070", "http://lockd-2:7070").build();
 * try (Lease lease = locker.acquire("report")) {
 *   writeReport(lease.fence()); // this thread is interrupted if the lease is lost
 * }
 * }</pre>
 */
package io.lockstock.lockd;
