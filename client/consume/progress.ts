import { firstLine } from "../ground/log.ts";
import { pause } from "../ground/outage.ts";
import type { Attempt } from "./attempt.ts";
import type { Channel } from "./channel.ts";
import { outputJson } from "./output-json.ts";

const BETWEEN_REQUESTS_MS = 250;
const VALUES_PER_REQUEST = 100;

/**
 * Sends the latest progress of each attempt, a few times a second at most. It goes in requests of its own, so that a
 * broker which refuses it still gets the lease extensions.
 */
export class ProgressReports {
  readonly #channel: Channel;
  readonly #unsent = new Map<Attempt, string>();
  #sending = false;
  #warned = false;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  add(attempt: Attempt, value: unknown): void {
    try {
      this.#unsent.set(attempt, outputJson(value));
      if (!this.#sending) void this.#sendAll();
    } catch (error) {
      this.#warn(attempt, error);
    }
  }

  async #sendAll(): Promise<void> {
    this.#sending = true;
    while (this.#unsent.size > 0) {
      const reports = [...this.#unsent].filter(([attempt]) => !attempt.ended);
      this.#unsent.clear();
      if (reports.length === 0) break;
      while (reports.length > 0) await this.#send(reports.splice(0, VALUES_PER_REQUEST));
      await pause(BETWEEN_REQUESTS_MS);
    }
    this.#sending = false;
  }

  async #send(reports: [Attempt, string][]): Promise<void> {
    const [[first]] = reports as [[Attempt, string]];
    const receipts = reports.map(([attempt]) => attempt.leased.receipt);
    const values = reports.map(([, json]): unknown => JSON.parse(json));
    await this.#channel.extend(receipts, first.leaseMs, values).catch((error) => this.#warn(first, error));
  }

  #warn(attempt: Attempt, error: unknown): void {
    if (!this.#warned) attempt.log.warn({ error: firstLine(error) }, "progress was not reported");
    this.#warned = true;
  }
}
