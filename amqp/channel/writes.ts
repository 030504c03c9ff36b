import type { Draft } from "../../broker/engine/messages/draft.ts";
import { type PublishOutcome, publishInOrder } from "../../broker/queues/messages/publish.ts";
import type { Settlement } from "../../broker/queues/messages/settle.ts";
import { settle } from "../../broker/queues/messages/settle.ts";
import { LIMITS } from "../../contract/limits.ts";
import { AMQP_LIMITS } from "../socket/limits.ts";
import type { ConnectionLink } from "./link.ts";

/** A message on its way to the database. */
export interface Outbound {
  draft: Draft;
  /** Its number for confirms, or 0 if it gets none. */
  sequence: number;
}

export interface WriteListener {
  published(messages: readonly Outbound[], outcomes: readonly PublishOutcome[]): void;
  settled(settlements: readonly Settlement[]): void;
  /** Messages from the one at fault on were not stored, and later ones will not be. */
  failed(error: unknown): void;
}

interface Batch {
  messages: Outbound[];
  settlements: Settlement[];
  bytes: number;
  done: Promise<void>;
  finish(): void;
}

/** How long after a confirm the next batch waits for the publishes that follow from it, if they are this few. */
const ANSWER_MS = 4;
const FEW = { least: 8, most: 128 };

export function bytesOf({ size, fields }: Draft): number {
  // The properties are held twice: packed, and as text.
  return size + 2 * (fields?.amqp?.length ?? 0) + AMQP_LIMITS.overheadBytes;
}

function isFull({ messages, settlements, bytes }: Batch): boolean {
  return Math.max(messages.length, settlements.length) >= LIMITS.batch || bytes >= AMQP_LIMITS.batchBytes;
}

/**
 * A channel's publishes and acks. Two transactions may commit in either order, so one batch is in flight at a time,
 * and the next gathers meanwhile.
 */
export class Writes {
  private readonly link: ConnectionLink;
  private readonly listener: WriteListener;
  private readonly batches: Batch[] = [];
  /** The batch that takes more. */
  private open: Batch | undefined;
  private hasFailed = false;
  private hasPublished = false;
  /** Publishers that each wait for a confirm send again at once. This many would then share the next batch. */
  private expected = 0;
  private confirmedAt = 0;
  private onExpected: (() => void) | undefined;
  private lastConfirmed = 0;
  /** The most publishes that have waited for their confirms at once, in this burst and in the one before. */
  private window = { now: 0, before: 0 };
  /** Acks that wait for the node's next round of them. */
  private readonly gathered: Settlement[] = [];

  constructor(link: ConnectionLink, listener: WriteListener) {
    this.link = link;
    this.listener = listener;
  }

  publish(message: Outbound): void {
    if (!this.hasPublished) {
      this.hasPublished = true;
      // A publish that fails undoes the acks of its batch, and these came before it.
      this.addGathered();
      this.open = undefined;
    }
    const batch = this.openBatch();
    const bytes = bytesOf(message.draft);
    batch.messages.push(message);
    batch.bytes += bytes;
    this.link.memory.addBacklog(bytes);
    if (batch.messages.length === this.expected) this.onExpected?.();
    this.window.now = Math.max(this.window.now, message.sequence - this.lastConfirmed);
    const window = Math.max(this.window.now, this.window.before);
    // The publisher can then fill one half of its window again while the other is being stored.
    const hasHalfWindow = window > 0 && batch.messages.length >= Math.max(window / 2, FEW.most);
    if (hasHalfWindow || isFull(batch)) this.open = undefined;
  }

  settle(settlement: Settlement): void {
    const batch = this.openBatch();
    batch.settlements.push(settlement);
    if (isFull(batch)) this.open = undefined;
  }

  /** Nobody waits for an ack, so on a channel that only consumes it may wait some milliseconds for others. */
  settleSoon(ack: Settlement): void {
    if (this.hasPublished || ack.held?.holdsBack) this.settle(ack);
    else if (this.gathered.push(ack) === 1) void this.link.queues.nextAckRound().then(() => this.addGathered());
  }

  /** It has more than the batch in flight and a full one. */
  get isBehind(): boolean {
    return this.batches.slice(1, -1).some(isFull);
  }

  /** Resolves when all that it has been given so far is committed or has failed. */
  done(): Promise<void> {
    this.addGathered();
    return this.batches.at(-1)?.done ?? Promise.resolve();
  }

  private addGathered(): void {
    for (const ack of this.gathered.splice(0)) this.settle(ack);
  }

  private openBatch(): Batch {
    if (this.open) return this.open;
    const batch = { messages: [], settlements: [], bytes: 0 } as Partial<Batch> as Batch;
    batch.done = new Promise((resolve) => {
      batch.finish = resolve;
    });
    this.open = batch;
    // The rest of the chunk that is being read joins it first.
    if (this.batches.push(batch) === 1) queueMicrotask(() => void this.writeAll());
    return batch;
  }

  private async writeAll(): Promise<void> {
    const { memory, pendingWrites } = this.link;
    pendingWrites.add(this);
    for (let batch = this.batches[0]; batch; batch = this.batches[0]) {
      if (this.open === batch) {
        const waitMs = this.confirmedAt + ANSWER_MS - performance.now();
        if (waitMs > 0 && batch.messages.length < this.expected) await this.awaitExpected(waitMs);
        if (this.open === batch) this.open = undefined;
      }
      await this.write(batch);
      const count = batch.messages.length + (this.batches[1]?.messages.length ?? 0);
      this.expected = batch.messages[0]?.sequence && count >= FEW.least && count <= FEW.most ? count : 0;
      this.confirmedAt = performance.now();
      this.lastConfirmed = batch.messages.at(-1)?.sequence ?? this.lastConfirmed;
      this.batches.shift();
      memory.addBacklog(-batch.bytes);
      batch.finish();
    }
    if (this.window.now > 0) this.window = { now: 0, before: this.window.now };
    pendingWrites.delete(this);
  }

  private awaitExpected(waitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, waitMs);
      this.onExpected = () => resolve(clearTimeout(timer));
    });
  }

  /** Publishes go first: a consumer that publishes a result and then acks must not lose both the input and the result. */
  private async write({ messages, settlements }: Batch): Promise<void> {
    const { queues, caller } = this.link;
    try {
      for (let left = messages; left.length > 0 && !this.hasFailed; ) {
        const drafts = left.map(({ draft }) => draft);
        const outcomes = await publishInOrder(queues, caller, drafts);
        this.listener.published(left, outcomes);
        left = left.slice(outcomes.length);
      }
    } catch (error) {
      this.hasFailed = true;
      this.listener.failed(error);
    }
    if (settlements.length === 0) return;
    const undone = (settlement: Settlement): Settlement => ({ ...settlement, verdict: "release" });
    await settle(queues, caller, this.hasFailed ? settlements.map(undone) : settlements);
    this.listener.settled(settlements);
  }
}
