import com.google.gson.FieldNamingPolicy;
import com.google.gson.GsonBuilder;
import io.lockstock.lockd.Lease;
import io.lockstock.lockd.LockException;
import io.lockstock.lockd.LockRequest;
import io.lockstock.lockd.Locker;
import io.lockstock.lockd.LockerBuilder;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Drives the Java client, as the Go package clients describes. */
public final class Driver {
  private final Map<String, Op> ops = Map.of(
      "open", this::open,
      "acquire", c -> inBackground(this::acquire, c),
      "cancel", this::cancel,
      "check", c -> "held " + this.lease.isHeld(),
      "release", this::release,
      "once", this::once,
      "append", this::append,
      "sleep", c -> inBackground(this::sleep, c),
      "release-interrupted", this::releaseInterrupted,
      "fill-common-pool", this::fillCommonPool);

  private volatile Locker locker;
  private volatile Lease lease;
  private Thread background;

  private Driver() {}

  /** Obeys standard input. */
  public static void main(String[] args) throws IOException {
    var driver = new Driver();
    var gson = new GsonBuilder().setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES).create();
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Command c = gson.fromJson(line, Command.class);
      report(driver.ops.get(c.op), c);
    }
  }

  private String open(Command c) throws GeneralSecurityException, IOException {
    LockerBuilder builder = Locker.builder(c.urls).apiKey(c.key);
    if (c.cert != null) {
      builder.sslContext(mutualTls(c));
    } else if (c.ca != null) {
      builder.trust(Path.of(c.ca));
    }
    if (c.requestWaitMs != null) {
      builder.requestWait(Duration.ofMillis(c.requestWaitMs));
    }
    locker = builder.build();
    return "opened";
  }

  private static SSLContext mutualTls(Command c) throws GeneralSecurityException, IOException {
    var x509 = CertificateFactory.getInstance("X.509");
    var store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setCertificateEntry("ca", x509.generateCertificate(new ByteArrayInputStream(der(c.ca))));
    Certificate[] chain = {x509.generateCertificate(new ByteArrayInputStream(der(c.cert)))};
    store.setKeyEntry("client", KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(der(c.certKey))), new char[0], chain);

    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, new char[0]);
    var roots = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    roots.init(store);
    var context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), roots.getTrustManagers(), null);
    return context;
  }

  private static byte[] der(String pemFile) throws IOException {
    return Base64.getMimeDecoder().decode(Files.readString(Path.of(pemFile)).replaceAll("-----.*-----", ""));
  }

  private String acquire(Command c) throws InterruptedException {
    lease = locker.acquire(c.request().onLoss(loss -> System.out.println("lost")));
    return "granted " + lease.fence();
  }

  private String cancel(Command c) {
    background.interrupt();
    return null;
  }

  /** Is never on the thread that acquired. */
  private String release(Command c) {
    lease.close();
    return "released";
  }

  private String once(Command c) throws InterruptedException {
    var fence = new AtomicLong();
    return locker.oncePer(c.names[0], Duration.ofMillis(c.periodMs), held -> fence.set(held.fence()))
        .map(skip -> "skipped " + skip.owner() + " " + skip.beganAgo().map(ago -> "" + ago.toMillis()).orElse("held"))
        .orElse("ran " + fence);
  }

  private String append(Command c) throws InterruptedException {
    List<Thread> workers = new ArrayList<>();
    for (int i = 0; i < c.workers; i++) {
      inBackground(this::appendRepeatedly, c);
      workers.add(background);
    }
    for (Thread worker : workers) {
      worker.join();
    }
    return "appended";
  }

  private String appendRepeatedly(Command c) throws IOException, InterruptedException {
    for (int i = 0; i < c.times; i++) {
      try (Lease held = locker.acquire(c.names)) {
        String text = Files.readString(Path.of(c.file));
        Thread.sleep(1);
        Files.writeString(Path.of(c.file), text + held.fence() + "\n");
      }
    }
    return null;
  }

  /** Holds a lease that has no callback, until something interrupts it. */
  private String sleep(Command c) {
    try (Lease held = locker.acquire(c.request())) {
      System.out.println("granted " + held.fence());
      Thread.sleep(Long.MAX_VALUE);
      return "woke";
    } catch (InterruptedException e) {
      return "interrupted " + List.of(e.getSuppressed());
    }
  }

  private String releaseInterrupted(Command c) {
    Thread.currentThread().interrupt();
    return release(c) + ", interrupted " + Thread.interrupted();
  }

  private String fillCommonPool(Command c) {
    for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism(); i++) {
      ForkJoinPool.commonPool().execute(() -> {
        while (true) {
          LockSupport.park();
        }
      });
    }
    return "filled " + ForkJoinPool.getCommonPoolParallelism();
  }

  private String inBackground(Op op, Command c) {
    background = new Thread(() -> report(op, c));
    background.start();
    return null;
  }

  private static void report(Op op, Command c) {
    String line;
    try {
      line = op.run(c);
    } catch (InterruptedException e) {
      line = "cancelled";
    } catch (LockException e) {
      line = "failed " + e.code() + ": " + e.getMessage();
    } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
      line = "failed other: " + e.getMessage();
    }
    if (line != null) {
      System.out.println(line);
    }
  }

  /** Returns the line to print, or null. */
  private interface Op {
    String run(Command c) throws GeneralSecurityException, IOException, InterruptedException;
  }

  private static final class Command {
    private String op;
    private String[] urls = {};
    private String key;
    private String ca;
    private String cert;
    private String certKey;
    private Long requestWaitMs;
    private String[] names = {};
    private Long ttlMs;
    private Long waitMs;
    private String mode;
    private Integer permits;
    private long periodMs;
    private String file;
    private int workers;
    private int times;

    LockRequest request() {
      LockRequest request = LockRequest.of(names);
      request = ttlMs == null ? request : request.ttl(Duration.ofMillis(ttlMs));
      request = waitMs == null ? request : request.waitAtMost(Duration.ofMillis(waitMs));
      request = mode == null ? request : request.shared();
      return permits == null ? request : request.permits(permits);
    }
  }
}
