import { LeaseLostError, LockError, LockHeldError, TooSoonError, UnavailableError } from "./errors.js";

/** The body of `POST /v1/leases`, but for its `wait_ms`. */
export interface Acquisition {
  names: readonly string[];
  owner: string;
  ttl_ms?: number;
  mode?: "exclusive" | "shared";
  permits?: number;
  once_per_ms?: number;
}

/** The fields of every answer, as far as this client reads them. */
export interface Answer {
  id?: string;
  fence?: number;
  ttl_ms?: number;
  waited_ms?: number;

  code?: string;
  detail?: string;
  names?: string[];
  owner?: string;
  began_ms_ago?: number;
}

/** Returns a success, and throws the error that any other answer stands for. */
export function decode(url: string, status: number, body: string): Answer {
  const answer = parse(body);
  if (status < 300) return answer;

  const { code, detail = "", names = [], owner = "" } = answer;
  // A body that is not lockd's may quote the path, and so a lease's id.
  const message = code ? `lockd at ${url}: ${detail}` : `${url} answered ${status}, and not as lockd would`;
  if (status >= 500 || status === 408 || status === 429) throw new UnavailableError(message);
  switch (code) {
    case "lock_held":
      throw new LockHeldError(detail, names, owner);
    case "too_soon":
      throw new TooSoonError(detail, owner, answer.began_ms_ago);
    case "lease_lost":
      throw new LeaseLostError("the lease is lost: it expired, or was released by force");
    case "not_found": // lockd has every route that this client uses
      throw new LockError("not_lockd", message);
    default:
      throw new LockError(code ?? "not_lockd", message);
  }
}

/** Returns a field that lockd always sends, so that another service's success cannot pass for a lease. */
export function required<K extends keyof Answer>(answer: Answer, field: K): NonNullable<Answer[K]> {
  const value = answer[field];
  if (value == null) throw new LockError("not_lockd", `the answer has no ${field}, so it is not lockd's: check the URL`);
  return value;
}

function parse(body: string): Answer {
  try {
    return (JSON.parse(body) as Answer | null) ?? {};
  } catch {
    return {};
  }
}
