import { Batcher, type Entries } from "../ground/batcher.ts";
import { isBadMessage } from "../ground/error.ts";
import { firstLine } from "../ground/log.ts";
import type { Attempt } from "./attempt.ts";
import type { Channel } from "./channel.ts";
import type { Outcome } from "./handle.ts";

interface PendingAck extends Entries {
  attempt: Attempt;
  outcome: Outcome;
}

/** The fields that every version of the broker takes. In place of its group, the message itself then waits. */
function basicJson({ attempt, outcome: { outcome, error, delayMs, pauseMs } }: PendingAck): string {
  return JSON.stringify({ receipt: attempt.leased.receipt, outcome, error, delayMs: delayMs ?? pauseMs });
}

/** Reports outcomes to the broker in batches. */
export class Acks {
  /** Outcomes that the broker has not answered yet. */
  unanswered = 0;
  readonly #channel: Channel;
  readonly #onAnswer: (attempt: Attempt) => void;
  readonly #batcher = new Batcher<PendingAck>((acks) => this.#sendAll(acks));
  readonly #stopRetrying = new AbortController();

  /** `onAnswer` is called once for each attempt, also when its ack has failed for good. */
  constructor(channel: Channel, onAnswer: (attempt: Attempt) => void) {
    this.#channel = channel;
    this.#onAnswer = onAnswer;
  }

  add(attempt: Attempt, outcome: Outcome): void {
    const { counted: _, ...fields } = outcome;
    this.unanswered++;
    this.#batcher.add({
      json: JSON.stringify({ receipt: attempt.leased.receipt, ...fields }),
      count: 1,
      attempt,
      outcome,
    });
  }

  flush(): Promise<void> {
    return this.#batcher.flush();
  }

  stopRetrying(): void {
    this.#stopRetrying.abort();
  }

  async #sendAll(acks: PendingAck[]): Promise<void> {
    await this.#send(acks);
    this.unanswered -= acks.length;
    for (const { attempt } of acks) this.#onAnswer(attempt);
  }

  async #send(acks: PendingAck[]): Promise<void> {
    try {
      const { results } = await this.#channel.ack(acks, this.#stopRetrying.signal);
      acks.forEach(({ attempt }, index) => {
        const { status, detail } = results[index] ?? {};
        if (status === "ok" || attempt.lost) return;
        const trouble = status === "stale" ? "the lease was lost before the ack" : "the broker refused the ack";
        attempt.log.warn({ error: detail }, `${trouble}, so the message may be handled again`);
      });
    } catch (error) {
      if (isBadMessage(error) && (await this.#sendAroundRefusal(acks, error))) return;
      for (const { attempt } of acks) {
        attempt.log.error({ error: firstLine(error) }, "the ack failed, so the message will be handled again");
      }
    }
  }

  /**
   * An older broker or a proxy refuses a whole request for one ack. Halving finds that ack, which is then sent with
   * the basic fields alone. Returns false when nothing is left to try.
   */
  async #sendAroundRefusal(acks: PendingAck[], error: unknown): Promise<boolean> {
    if (acks.length > 1) {
      await this.#send(acks.slice(0, acks.length >> 1));
      await this.#send(acks.slice(acks.length >> 1));
      return true;
    }
    const [ack] = acks as [PendingAck];
    const json = basicJson(ack);
    if (json === ack.json) return false;
    ack.attempt.log.warn({ error: firstLine(error) }, "the broker refused a field of the ack; sending it without");
    await this.#send([{ ...ack, json }]);
    return true;
  }
}
