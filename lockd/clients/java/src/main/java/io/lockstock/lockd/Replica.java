package io.lockstock.lockd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.security.cert.CertificateException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;

/** One URL of lockd. All times in this package are nanoseconds, on the clock of {@link System#nanoTime}. */
final class Replica {
  /** Lets a replica wait for its store, and then say so. */
  static final long ANSWER_TIMEOUT = SECONDS.toNanos(5);

  /** Daemons, which end when they are idle, so that nothing needs closing. */
  static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
    var thread = new Thread(task, "lockd-client");
    thread.setDaemon(true);
    return thread;
  });

  private static final long PROBE_INTERVAL = SECONDS.toNanos(1);

  /** The JDK has no types that tell these from a connection that broke during the handshake. */
  private static final Pattern TLS_REFUSAL = Pattern.compile("fatal alert|plaintext connection");

  private final HttpClient http;
  private final String url;
  private final String apiKey; // null if there is none

  private Future<Void> probe = CompletableFuture.completedFuture(null); // guarded by this
  private long probedAt = System.nanoTime(); // guarded by this
  private volatile long silentAt = System.nanoTime();

  Replica(HttpClient http, String url, String apiKey) {
    this.http = http;
    this.url = url;
    this.apiKey = apiKey;
  }

  /** Makes a request that does not stand in line. */
  Answer send(String method, String path, long timeout) throws InterruptedException {
    return exchange(request(path).method(method, BodyPublishers.noBody()), timeout, false);
  }

  /** Asks for a lease, and stands in line for at most so long. */
  Answer acquire(JsonObject request, long wait) throws InterruptedException {
    JsonObject body = request.deepCopy();
    body.addProperty("wait_ms", NANOSECONDS.toMillis(wait + 999_999));
    var post = request("/v1/leases").header("Content-Type", "application/json").POST(BodyPublishers.ofString(body.toString()));
    return exchange(post, wait + ANSWER_TIMEOUT, wait > 0);
  }

  /** Returns this replica if it shows a sign of life. A refusal is one, for a proxy may pass only the other paths. */
  Replica greet() throws InterruptedException {
    try {
      send("GET", "/healthz", ANSWER_TIMEOUT);
    } catch (LockException e) {
      if (e instanceof UnavailableException) {
        throw e;
      }
    }
    return this;
  }

  private HttpRequest.Builder request(String path) {
    var request = HttpRequest.newBuilder(URI.create(url + path));
    return apiKey == null ? request : request.header("Authorization", "Bearer " + apiKey);
  }

  /**
   * Sends on another thread, because the request's own timeout would end at the headers and let a stalled body hang.
   * sendAsync would not do: it completes on the common pool, which the application may have filled.
   */
  private Answer exchange(HttpRequest.Builder request, long timeout, boolean standsInLine) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException(); // before lockd can grant a lease that nobody would hear of
    }
    long sent = System.nanoTime();
    long deadline = sent + timeout;
    Future<HttpResponse<String>> pending = THREADS.submit(() -> http.send(request.build(), BodyHandlers.ofString()));
    try {
      while (true) {
        try {
          var response = pending.get(Math.min(deadline - System.nanoTime(), PROBE_INTERVAL), NANOSECONDS);
          return Answer.decode(url, response.statusCode(), response.body());
        } catch (TimeoutException e) {
          if (deadline - System.nanoTime() <= 0 || standsInLine && foundSilentSince(sent)) {
            throw new UnavailableException("lockd at " + url + ": it does not answer", null);
          }
        }
      }
    } catch (ExecutionException e) {
      throw unreachable(e.getCause());
    } finally {
      pending.cancel(true); // closes the connection, which is how a waiter leaves the line
    }
  }

  /**
   * Reports whether a probe has failed since a request was sent, and has the next one made. A long wait and a frozen
   * replica are equally silent, so waiters probe it: once for all of them, in the background.
   */
  private synchronized boolean foundSilentSince(long sent) {
    if (probe.isDone() && System.nanoTime() - probedAt >= PROBE_INTERVAL) {
      probedAt = System.nanoTime();
      probe = THREADS.submit(this::probe);
    }
    return silentAt - sent > 0;
  }

  private Void probe() throws InterruptedException {
    try {
      greet();
    } catch (UnavailableException e) {
      silentAt = System.nanoTime();
    }
    return null;
  }

  /** Tells a failure of TLS, which trying again does not mend, from one of the network. */
  private LockException unreachable(Throwable failure) {
    for (Throwable e = failure; e != null; e = e.getCause()) {
      if (e instanceof CertificateException || e instanceof SSLException && TLS_REFUSAL.matcher(e.toString()).find()) {
        return new LockException("tls", "TLS with lockd at " + url + " failed: " + e.getMessage(), failure);
      }
    }
    return new UnavailableException("lockd at " + url + ": " + failure, failure);
  }
}
