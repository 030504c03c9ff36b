import { toDraft } from "../../broker/queues/messages/publication.ts";
import { commitTogether, type PublishOutcome } from "../../broker/queues/messages/publish.ts";
import type { Settlement, Verdict } from "../../broker/queues/messages/settle.ts";
import { checkPublishTarget } from "../../broker/queues/topology/exchanges.ts";
import { Refusal, refused } from "../../domain/amqp/refusal.ts";
import type { Publish } from "./assembler.ts";
import { answerPublishes } from "./confirms.ts";
import type { ChannelConsumers } from "./consumers.ts";
import type { ConnectionLink } from "./link.ts";
import type { Unacked, UnackedDelivery } from "./unacked.ts";
import { bytesOf, type Outbound, Writes } from "./writes.ts";

interface Transaction {
  messages: Outbound[];
  answers: UnackedDelivery[];
  bytes: number;
}

interface Parts {
  link: ConnectionLink;
  channel: number;
  unacked: Unacked;
  consumers: ChannelConsumers;
  /** A publish has been refused, some time after it arrived. */
  onFailure(error: unknown): void;
}

const newTransaction = (): Transaction => ({ messages: [], answers: [], bytes: 0 });

/** What a client sends without waiting: publishes and acks, with or without confirms or a transaction. */
export class Sending {
  readonly writes: Writes;
  private readonly parts: Parts;
  /** The number of the last publish, once confirms are on. */
  private sequence: number | undefined;
  private transaction: Transaction | undefined;
  /** Answers whose prefetch is free only after their commit, so that what they requeue is delivered first. */
  private readonly deferred = new Set<Settlement>();

  constructor(parts: Parts) {
    this.parts = parts;
    this.writes = new Writes(parts.link, {
      published: (messages, outcomes) => this.published(messages, outcomes),
      settled: (settlements) => this.settled(settlements),
      failed: parts.onFailure,
    });
  }

  publish(publish: Publish): Promise<void> | undefined {
    const { link, consumers } = this.parts;
    if (publish.immediate) throw new Refusal("NOT_IMPLEMENTED", "immediate=true");
    const draft = toDraft(link.queues, link.caller, publish, consumers.replyQueue);
    const { transaction } = this;
    if (!transaction)
      return void this.writes.publish({ draft, sequence: this.sequence === undefined ? 0 : ++this.sequence });
    link.memory.hold(bytesOf(draft));
    transaction.bytes += bytesOf(draft);
    transaction.messages.push({ draft, sequence: 0 });
    return checkPublishTarget(link.queues, link.caller, publish.exchange);
  }

  answer(tag: number, multiple: boolean, verdict: Verdict): void {
    const deliveries = this.parts.unacked.take(tag, multiple, verdict);
    if (this.transaction) for (const delivery of deliveries) this.transaction.answers.push(delivery);
    else this.settle(deliveries);
  }

  /** Answers all that is unacknowledged, also inside a transaction. */
  giveBack(verdict: Verdict): void {
    this.settle(this.parts.unacked.take(0, true, verdict));
  }

  selectConfirms(): void {
    if (this.transaction) throw refused("cannot switch from tx to confirm mode");
    this.sequence ??= 0;
  }

  selectTransactions(): void {
    if (this.sequence !== undefined) throw refused("cannot switch from confirm to tx mode");
    this.transaction ??= newTransaction();
  }

  async commit(): Promise<void> {
    const { link, channel, consumers } = this.parts;
    const { messages, answers } = this.openTransaction();
    const drafts = messages.map(({ draft }) => draft);
    const outcomes = await commitTogether(link.queues, link.caller, drafts, answers);
    this.endTransaction();
    consumers.free(answers);
    consumers.wake();
    answerPublishes(link.transport, channel, messages, outcomes);
    if (outcomes.includes("full")) throw refused("partial tx completion; a queue is full, and rejects publishes");
  }

  rollback(): void {
    this.parts.unacked.restore(this.openTransaction().answers);
    this.endTransaction();
  }

  /** For a channel that closes. */
  abandon(verdict: Verdict): Promise<void> {
    if (this.transaction) this.rollback();
    this.giveBack(verdict);
    return this.writes.done();
  }

  private openTransaction(): Transaction {
    if (!this.transaction) throw refused("channel is not transactional");
    return this.transaction;
  }

  private endTransaction(): void {
    this.parts.link.memory.hold(-this.openTransaction().bytes);
    this.transaction = newTransaction();
  }

  private settle(deliveries: readonly UnackedDelivery[]): void {
    const { consumers } = this.parts;
    const mustWait = this.deferred.size > 0 || deliveries[0]?.verdict !== "ack";
    for (const delivery of deliveries) {
      if (mustWait) {
        this.deferred.add(delivery);
        this.writes.settle(delivery);
      } else this.writes.settleSoon(delivery);
    }
    if (mustWait) return;
    consumers.free(deliveries);
    consumers.wake();
  }

  private settled(settlements: readonly Settlement[]): void {
    if (this.deferred.size === 0) return;
    const { consumers } = this.parts;
    consumers.free(settlements.filter((settlement) => this.deferred.delete(settlement)) as UnackedDelivery[]);
    consumers.wake();
  }

  private published(messages: readonly Outbound[], outcomes: readonly PublishOutcome[]): void {
    const { link, channel } = this.parts;
    answerPublishes(link.transport, channel, messages, outcomes);
    if (outcomes[0] !== "unknown" || messages[0]?.sequence !== 0) return;
    throw new Refusal(
      "INTERNAL_ERROR",
      "the database went away during a commit, so messages may be lost; use confirms",
    );
  }
}
