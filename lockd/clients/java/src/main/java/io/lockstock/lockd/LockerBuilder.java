package io.lockstock.lockd;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Says how to reach lockd. Get one from {@link Locker#builder}. */
public final class LockerBuilder {
  private final List<String> urls;
  private String apiKey;
  private SSLContext tls;
  private Duration requestWait = Duration.ofMinutes(4);

  LockerBuilder(List<String> urls) {
    this.urls = urls;
  }

  /** Sends the secret of an API key. Null or an empty string sends none. */
  public LockerBuilder apiKey(String secret) {
    if (secret != null && !secret.matches("[ -~]*")) {
      throw new IllegalArgumentException("the API key has a line break, or is not printable ASCII");
    }
    apiKey = secret == null || secret.isEmpty() ? null : secret;
    return this;
  }

  /** Trusts only the certificates in a PEM file, such as that of a private CA. */
  public LockerBuilder trust(Path pemFile) throws IOException {
    try (InputStream pem = Files.newInputStream(pemFile)) {
      var roots = KeyStore.getInstance(KeyStore.getDefaultType());
      roots.load(null, null);
      for (Certificate root : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        roots.setCertificateEntry("root-" + roots.size(), root);
      }
      if (roots.size() == 0) {
        throw new IOException(pemFile + " has no certificates");
      }
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(roots);
      var context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return sslContext(context);
    } catch (GeneralSecurityException e) {
      throw new IOException(pemFile + " is not a PEM file of certificates", e);
    }
  }

  /** Uses a context of your own in place of {@link #trust}, such as one with a client certificate. */
  public LockerBuilder sslContext(SSLContext context) {
    tls = Objects.requireNonNull(context, "context");
    return this;
  }

  /**
   * Sets how long one request stands in line, which is four minutes unless this is called. A longer wait is made of
   * several requests, and each joins the back of the line.
   */
  public LockerBuilder requestWait(Duration wait) {
    if (wait.compareTo(Duration.ofMillis(1)) < 0 || wait.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException("requestWait must be from a millisecond to a day, not " + wait);
    }
    requestWait = wait;
    return this;
  }

  /** Returns the client, without connecting. */
  public Locker build() {
    if (urls.isEmpty()) {
      throw new IllegalArgumentException("there must be at least one URL");
    }
    urls.forEach(this::check);
    var builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1); // so that a waiter has a connection of its own
    HttpClient http = (tls == null ? builder : builder.sslContext(tls)).build();
    return new Locker(new Ring(urls.stream().map(url -> new Replica(http, url.replaceAll("/+$", ""), apiKey)).toList()), requestWait);
  }

  /** Its errors do not quote the URL, which may have a password in it. */
  private void check(String url) {
    if (!url.matches("https?://[^@?#]+") || !hasHost(url)) {
      throw new IllegalArgumentException("a URL must be http://host:port or https://host:port, with no user, query or fragment");
    }
    if (tls != null && !url.startsWith("https:")) {
      throw new IllegalArgumentException("a URL is not https, though TLS is configured");
    }
  }

  private static boolean hasHost(String url) {
    try {
      return new URI(url).getHost() != null;
    } catch (URISyntaxException e) {
      return false;
    }
  }
}
