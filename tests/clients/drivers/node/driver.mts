// Drives the Node client, as the Go package clients describes. It has no handler for
// unhandled rejections, so any of them ends it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";

import { type Lease, LeaseLostError, Locker, LockError } from "@lockstock/lockd-client";

interface Command {
  op: string;
  urls: string[];
  key?: string;
  ca?: string;
  cert?: string;
  cert_key?: string;
  request_wait_ms?: number;
  names: [string, ...string[]];
  ttl_ms?: number;
  wait_ms?: number;
  mode?: "shared";
  permits?: number;
  period_ms: number;
  file: string;
  workers: number;
  times: number;
  read: "aborted" | "reason" | "throwIfAborted" | "lost" | "nothing";
}

let locker: Locker;
let lease: Lease;
let waiting: AbortController;

const ops: Record<string, (c: Command) => string | Promise<string> | undefined> = {
  open(c) {
    const read = (path?: string) => (path ? readFileSync(path) : undefined);
    const tls = c.ca ? { ca: read(c.ca), cert: read(c.cert), key: read(c.cert_key) } : undefined;
    locker = new Locker({ urls: c.urls, apiKey: c.key, tls, requestWaitMs: c.request_wait_ms });
    return "opened";
  },

  acquire(c) {
    waiting = new AbortController();
    void report(async () => {
      lease = await locker.acquire(c.names, { ttlMs: c.ttl_ms, waitMs: c.wait_ms, mode: c.mode, permits: c.permits, signal: waiting.signal });
      const { signal } = lease;
      signal.onabort = () => {
        if (signal.reason instanceof LeaseLostError) console.log("lost");
      };
      return `granted ${lease.fence}`;
    });
    return undefined;
  },

  cancel() {
    waiting.abort("cancelled");
    return undefined;
  },

  check: () => `held ${!lease.signal.aborted}`,

  release: () => lease.release().then(() => "released"),

  async once(c) {
    const run = await locker.oncePer(c.names[0], c.period_ms, ({ fence }) => fence);
    return run.ran ? `ran ${run.value}` : `skipped ${run.owner} ${run.beganMsAgo ?? "held"}`;
  },

  async append(c) {
    const worker = async () => {
      for (let i = 0; i < c.times; i++) {
        await locker.withLock(c.names[0], async ({ fence }) => writeFile(c.file, `${await readFile(c.file, "utf8")}${fence}\n`));
      }
    };
    await Promise.all(Array.from({ length: c.workers }, worker));
    return "appended";
  },

  // Blocks the event loop for a whole TTL, and looks in one way whether the lease is lost, before and after.
  block(c) {
    const work = (held: Lease) => {
      const { signal } = held;
      const isLost = {
        aborted: () => signal.aborted,
        reason: () => signal.reason instanceof LeaseLostError,
        throwIfAborted: () => signal.throwIfAborted() ?? false,
        lost: () => held.lost,
        nothing: () => "unread",
      }[c.read];
      console.log(`before ${isLost()}`);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, c.ttl_ms);
      console.log(`after ${isLost()}`);
      return "returned";
    };
    return locker.withLock(c.names, work, { ttlMs: c.ttl_ms });
  },

  resources: () => `resources ${process.getActiveResourcesInfo().filter((kind) => kind !== "PipeWrap")}`,

  // Makes two mistakes that only plain JavaScript allows.
  swap: (c) => locker.withLock(c.names, {} as never, (() => "ran") as never),
  nan: (c) => locker.withLock(c.names, () => "ran", { permits: NaN }),

  misspell: (c) => locker.withLock(c.names, () => "ran", { waitMs: 0, ...{ timeout: 200 } }),

  // Does work that throws: at once or, if it is given a TTL, when the lease is lost.
  async throw(c) {
    const work = async ({ signal }: Lease) => {
      console.log("working");
      if (c.ttl_ms) await once(signal, "abort");
      throw new Error("the work failed");
    };
    return locker.withLock(c.names, work, { ttlMs: c.ttl_ms });
  },
};

async function report(op: () => string | Promise<string> | undefined): Promise<void> {
  try {
    const line = await op();
    if (line) console.log(line);
  } catch (error) {
    if (!(error instanceof Error)) return console.log(error);
    const cause = error.cause instanceof Error ? ` (${error.cause.message})` : "";
    console.log(`failed ${error instanceof LockError ? error.code : "other"}: ${error.message}${cause}`.replaceAll("\n", " "));
  }
}

for await (const line of createInterface(process.stdin)) {
  const command = JSON.parse(line) as Command;
  await report(() => ops[command.op](command));
}
