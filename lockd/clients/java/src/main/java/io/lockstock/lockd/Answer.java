package io.lockstock.lockd;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import java.util.Objects;

/** The fields of every answer, as far as this client reads them. It is no record, which would print the lease's id. */
final class Answer {
  private static final Gson GSON = new GsonBuilder().setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES).create();

  private String id;
  private Long fence;
  private Long ttlMs;
  private Long waitedMs;

  private String code;
  private String detail;
  private String[] names = {};
  private String owner;
  private Long beganMsAgo;

  /** Returns a success, and throws the exception that any other answer stands for. */
  static Answer decode(String url, int status, String body) {
    Answer answer;
    try {
      answer = Objects.requireNonNullElseGet(GSON.fromJson(body, Answer.class), Answer::new);
    } catch (JsonParseException notLockd) {
      answer = new Answer();
    }
    if (status >= 300) {
      throw answer.refusal(url, status);
    }
    return answer;
  }

  String id() {
    return required(id, "id");
  }

  long fence() {
    return required(fence, "fence");
  }

  long ttlMs() {
    return required(ttlMs, "ttl_ms");
  }

  long waitedMs() {
    return required(waitedMs, "waited_ms");
  }

  private LockException refusal(String url, int status) {
    // A body that is not lockd's may quote the path, and so a lease's id.
    String message = code == null ? url + " answered " + status + ", and not as lockd would" : "lockd at " + url + ": " + detail;
    if (status >= 500 || status == 408 || status == 429) {
      return new UnavailableException(message, null);
    }
    String kind = Objects.requireNonNullElse(code, "not_lockd");
    return switch (kind) {
      case "lock_held" -> new LockHeldException(detail, names, owner);
      case "too_soon" -> new TooSoonException(detail, owner, beganMsAgo);
      case "lease_lost" -> new LeaseLostException("the lease is lost: it expired, or was released by force", null);
      case "not_found" -> new LockException("not_lockd", message, null); // lockd has every route that this client uses
      default -> new LockException(kind, message, null);
    };
  }

  /** Another service's success must not pass for a lease. */
  private static <T> T required(T value, String field) {
    if (value == null) {
      throw new LockException("not_lockd", "the answer has no " + field + ", so it is not lockd's: check the URL", null);
    }
    return value;
  }
}
