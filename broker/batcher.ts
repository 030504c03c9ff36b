import { Problem } from "../contract/problem.ts";
import { StaleCatalog } from "./engine/catalog/cache.ts";

export interface BatcherOptions<Request, Result> {
  /** A request's share of a full batch, where 1 is full. */
  share(request: Request): number;
  /** Handles the requests in one transaction, and answers each in order. */
  run(requests: Request[]): Promise<(Result | Problem)[]>;
}

interface Queued<Request, Result> {
  request: Request;
  share: number;
  patient: boolean;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** With this much queued, overlapping the database's work with this node's gains more than another transaction costs. */
const WORTH_A_LANE = 0.045;
const BUSY_LANES = 3;
const MAX_LANES = 5;
/** A transaction that takes longer than this is waiting for something, so the next one need not wait for it. */
const STALL_MS = 50;
const PATIENCE_MS = 3;

/**
 * Group commit. Requests that arrive while a transaction is in flight share the next one. Only a
 * `patient` request ever waits for company.
 */
export class Batcher<Request, Result> {
  private readonly options: BatcherOptions<Request, Result>;
  private readonly queue: Queued<Request, Result>[] = [];
  private queuedShare = 0;
  private lanes = 0;
  private starting = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(options: BatcherOptions<Request, Result>) {
    this.options = options;
  }

  add(request: Request, patient = false): Promise<Result> {
    return new Promise((resolve, reject) => {
      const share = this.options.share(request);
      this.queue.push({ request, share, patient, resolve, reject });
      this.queuedShare += share;
      this.schedule();
    });
  }

  private schedule(): void {
    if (this.queue.length === 0 || this.starting || this.lanes >= MAX_LANES) return;
    if (this.lanes > 0 && (this.queuedShare < WORTH_A_LANE || this.lanes >= BUSY_LANES)) {
      this.timer ??= setTimeout(() => this.start(), STALL_MS);
      return;
    }
    if (this.queuedShare < WORTH_A_LANE && this.queue.every(({ patient }) => patient)) {
      this.timer ??= setTimeout(() => this.start(), PATIENCE_MS);
      return;
    }
    // Requests that were read in the same turn of the event loop go together.
    this.starting = true;
    setImmediate(() => {
      this.starting = false;
      this.start();
    });
  }

  private stopTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private start(): void {
    this.stopTimer();
    let filled = 0;
    const end = this.queue.findIndex(({ share }, index) => {
      filled += share;
      return index > 0 && filled > 1;
    });
    const batch = this.queue.splice(0, end < 0 ? this.queue.length : end);
    this.queuedShare = this.queue.reduce((sum, { share }) => sum + share, 0);
    if (batch.length === 0) return;
    this.lanes++;
    void this.settle(batch).then(() => {
      this.lanes--;
      this.stopTimer();
      this.schedule();
    });
    this.schedule();
  }

  private async settle(batch: Queued<Request, Result>[]): Promise<void> {
    try {
      const results = await this.options.run(batch.map(({ request }) => request));
      for (const [index, { resolve, reject }] of batch.entries()) {
        const result = results[index] as Result | Problem;
        if (result instanceof Problem) reject(result);
        else resolve(result);
      }
    } catch (error) {
      // Anything unforeseen was rolled back, and may be one request's fault. Only that one should fail.
      if (batch.length > 1 && !(error instanceof Problem || error instanceof StaleCatalog)) {
        for (const queued of batch) await this.settle([queued]);
      } else for (const { reject } of batch) reject(error);
    }
  }
}
