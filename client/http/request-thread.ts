import { Worker } from "node:worker_threads";
import type { PortableRequest } from "./address.ts";

export interface RepeatedRequests {
  name: string;
  requests: PortableRequest[];
  everyMs: number;
  forMs: number;
}

// The thread's program is text, so that it survives any bundler.
const PROGRAM = `
const jobs = new Map();
function send(name) {
  const { requests, everyMs, until } = jobs.get(name);
  if (requests.length === 0 || performance.now() > until) return jobs.delete(name);
  for (const { options, body } of requests) {
    const request = require(options.protocol.slice(0, -1)).request(options, (response) => response.resume());
    request.on("timeout", () => request.destroy()).on("error", () => {}).end(body);
  }
  setTimeout(send, everyMs, name);
}
require("node:worker_threads").parentPort.on("message", (job) => {
  const isNew = !jobs.has(job.name);
  jobs.set(job.name, { ...job, until: performance.now() + job.forMs });
  if (isNew) send(job.name);
});`;

/** A thread that sends requests again and again, and ignores the answers. It starts when it is first needed. */
export class RequestThread {
  #worker: Worker | undefined;
  #closed = false;

  repeat(job: RepeatedRequests): void {
    if (this.#closed) return;
    try {
      this.#worker ??= new Worker(PROGRAM, { eval: true, execArgv: [] }).on("error", () => this.close());
      this.#worker.unref();
      this.#worker.postMessage(job);
    } catch {
      // Where threads are not allowed, the main thread still sends the same requests.
      this.close();
    }
  }

  close(): void {
    this.#closed = true;
    void this.#worker?.terminate();
  }
}
