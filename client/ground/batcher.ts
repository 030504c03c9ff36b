import { setImmediate } from "node:timers/promises";
import { LIMITS } from "../../contract/limits.ts";

/** A character takes at most 3 bytes, so this many always fit in a request. */
const BATCH_CHARACTERS = LIMITS.requestBytes / 4;

/** One or more entries of a request's list, as JSON text with commas between them. */
export interface Entries {
  json: string;
  count: number;
}

/**
 * Sends items in batches, in order and one batch at a time. A batch is whatever arrived in the same iteration of the
 * event loop or while the last one was under way, so a single item waits for no timer.
 */
export class Batcher<Item extends Entries> {
  readonly #send: (batch: Item[]) => Promise<void>;
  readonly #onEmpty: (() => void) | undefined;
  readonly #waiting: Item[] = [];
  /** Each waits until this many items have been sent in all. */
  readonly #flushes: { items: number; resolve(): void }[] = [];
  #added = 0;
  #sent = 0;
  #draining: Promise<void> | undefined;

  /** `send` must not reject. */
  constructor(send: (batch: Item[]) => Promise<void>, onEmpty?: () => void) {
    this.#send = send;
    this.#onEmpty = onEmpty;
  }

  add(item: Item): void {
    this.#waiting.push(item);
    this.#added++;
    this.#draining ??= this.#drain();
  }

  async flush(): Promise<void> {
    await this.#draining;
  }

  /** Resolves when all that was added so far has been sent, however much is added later. */
  async flushEarlier(): Promise<void> {
    if (this.#sent < this.#added)
      await new Promise<void>((resolve) => this.#flushes.push({ items: this.#added, resolve }));
  }

  async #drain(): Promise<void> {
    await setImmediate();
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0, fitting(this.#waiting));
      await this.#send(batch);
      this.#sent += batch.length;
      while ((this.#flushes[0]?.items ?? Infinity) <= this.#sent) this.#flushes.shift()?.resolve();
      // Callers that were just answered can now join the next batch, and it still leaves before other input is read.
      await new Promise((resolve) => process.nextTick(resolve));
    }
    this.#draining = undefined;
    this.#onEmpty?.();
  }
}

/** How many items from the front fit in one request; at least one. */
export function fitting(items: Entries[]): number {
  let taken = 0;
  let count = 0;
  let characters = 0;
  for (const item of items) {
    count += item.count;
    characters += item.json.length;
    if (taken > 0 && (count > LIMITS.batch || characters > BATCH_CHARACTERS)) break;
    taken++;
  }
  return taken;
}

export function listBody(field: string, items: Entries[]): string {
  return `{"${field}":[${items.map((item) => item.json).join()}]}`;
}
