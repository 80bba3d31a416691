import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { type SecureContextOptions, TLSSocket } from "node:tls";

import { LockError, UnavailableError } from "./errors.js";
import { type Acquisition, type Answer, decode } from "./wire.js";

/** Lets a replica wait for its store, and then say so. */
export const ANSWER_TIMEOUT_MS = 5_000;

const PROBE_INTERVAL_MS = 1_000;

/** Shorter than lockd's, so that this side hangs up first. */
const IDLE_TIMEOUT_MS = 60_000;

export interface Call {
  body?: Acquisition & { wait_ms: number };
  timeoutMs?: number;
  signal?: AbortSignal;
  /** The call does not keep the process alive. */
  background?: boolean;
}

/**
 * One URL of lockd. It uses node:http because fetch cannot be given a CA, and cannot let
 * the process exit during a request.
 */
export class Replica {
  readonly #url: string;
  readonly #agent: http.Agent;
  readonly #headers: http.OutgoingHttpHeaders;
  #probe?: Promise<boolean>;

  constructor(url: string, apiKey?: string, tls?: SecureContextOptions) {
    // These errors do not quote the URL, which may have a password in it.
    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    if (!parsed || !/^https?:$/.test(parsed.protocol) || /[@?#]/.test(url)) {
      throw new TypeError("a URL must be http://host:port or https://host:port, with no user, query or fragment");
    }
    const secure = parsed.protocol === "https:";
    if (tls && !secure) throw new TypeError("a URL is not https, though TLS is configured");
    if (apiKey && /[^ -~]/.test(apiKey)) throw new TypeError("the API key has a line break, or is not printable ASCII");

    const pooling = { keepAlive: true, timeout: IDLE_TIMEOUT_MS };
    this.#url = parsed.href.replace(/\/+$/, "");
    this.#agent = secure ? new https.Agent({ ...tls, ...pooling }) : new http.Agent(pooling);
    this.#headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  }

  /** Makes one request. Its timeout covers the whole answer, and comes on top of the wait that it asks for. */
  async send(method: string, path: string, call: Call = {}): Promise<Answer> {
    const { body, timeoutMs = ANSWER_TIMEOUT_MS, signal, background } = call;
    const transport = this.#agent instanceof https.Agent ? https : http;
    const request = transport.request(this.#url + path, { method, headers: this.#headers, agent: this.#agent, signal });
    if (background) request.on("socket", (socket) => socket.unref());

    const giveUp = () => request.destroy(new Error("it does not answer"));
    const timeout = setTimeout(giveUp, (body?.wait_ms ?? 0) + timeoutMs).unref();
    const watch = body?.wait_ms ? this.#watch(giveUp) : undefined;
    let response: http.IncomingMessage, answer: string;
    try {
      response = await new Promise((resolve, reject) => {
        request.on("response", resolve).on("error", reject).end(JSON.stringify(body));
      });
      answer = await text(response);
    } catch (error) {
      signal?.throwIfAborted();
      throw this.#unreachable(error as NodeJS.ErrnoException, request);
    } finally {
      clearTimeout(timeout);
      clearInterval(watch);
    }
    return decode(this.#url, response.statusCode ?? 0, answer);
  }

  /** Throws unless there is a sign of life. A refusal is one, for a proxy may pass only the other paths. */
  async greet(call: Call): Promise<void> {
    try {
      await this.send("GET", "/healthz", call);
    } catch (error) {
      if (error instanceof UnavailableError || call.signal?.aborted) throw error;
    }
  }

  /** A long wait and a frozen replica are equally silent, so waiters probe it: once for all of them. */
  #watch(onSilence: () => void): NodeJS.Timeout {
    return setInterval(() => {
      this.#probe ??= this.greet({ background: true })
        .then(() => true, () => false)
        .finally(() => setTimeout(() => (this.#probe = undefined), PROBE_INTERVAL_MS / 2).unref());
      void this.#probe.then((alive) => {
        if (!alive) onSilence();
      });
    }, PROBE_INTERVAL_MS).unref();
  }

  /** Tells a failure of TLS, which trying again does not mend, from one of the network. */
  #unreachable(cause: NodeJS.ErrnoException, { socket }: http.ClientRequest): LockError {
    const untrusted = socket instanceof TLSSocket && Boolean(socket.authorizationError);
    if (untrusted || /^(EPROTO|ERR_SSL_)/.test(cause.code ?? "")) {
      return new LockError("tls", `TLS with lockd at ${this.#url} failed: ${cause.message}`, { cause });
    }
    // When every address of a host refuses, the error has only a code.
    return new UnavailableError(`lockd at ${this.#url}: ${cause.message || String(cause.code)}`, { cause });
  }
}
