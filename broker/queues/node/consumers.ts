import { readConsumerSummaries } from "../../../db/amqp/consumers.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { CachedTopic } from "../../engine/catalog/cache.ts";
import type { QueueContext } from "../../engine/engine.ts";
import type { ClientConnection } from "./caller.ts";

/** A consumer on this node, of a queue or of a stream. */
export interface LocalConsumer {
  connection: ClientConnection;
  /** Absent for a stream. */
  group?: StoredGroup;
  existsIn(topic: CachedTopic): boolean;
  queueDeleted(): void;
  /** Present while it waits to be its queue's single active consumer. */
  standby?: { id: number; activate(): void } | undefined;
}

/** Tells this node's consumers what has become of their queues, wherever that was done. */
export class LocalConsumers {
  /** Reads of streams that are under way. */
  readonly reads = new Set<Promise<unknown>>();
  private readonly queue: QueueContext;
  private readonly byTopic = new Map<string, Set<LocalConsumer>>();

  constructor(queue: QueueContext) {
    this.queue = queue;
    queue.engine.catalog.onReload((name, topic) => this.follow(name, topic));
  }

  add(topicName: string, consumer: LocalConsumer): void {
    this.byTopic.set(topicName, (this.byTopic.get(topicName) ?? new Set<LocalConsumer>()).add(consumer));
    const topic = this.queue.engine.catalog.peek(topicName);
    // Its client hears first that it has begun.
    if (topic && !consumer.existsIn(topic))
      setImmediate(() => this.follow(topicName, this.queue.engine.catalog.peek(topicName)));
  }

  delete(topicName: string, consumer: LocalConsumer): void {
    const consumers = this.byTopic.get(topicName);
    if (consumers?.delete(consumer) && consumers.size === 0) this.byTopic.delete(topicName);
  }

  /** Waits for the deliveries that this node has begun to fetch. */
  async caughtUp(topicName: string): Promise<void> {
    if (!this.byTopic.has(topicName)) return;
    await this.queue.engine.waiters.caughtUp(topicName);
    await Promise.all(this.reads);
  }

  /** The oldest consumer of a queue, on any node, is its single active one. */
  async activateOldest(): Promise<void> {
    const waiting = this.all().filter(({ standby }) => standby);
    if (waiting.length === 0) return;
    const summaries = await readConsumerSummaries(this.queue.db, [
      ...new Set(waiting.map(({ group }) => group?.id ?? 0)),
    ]);
    for (const consumer of waiting) {
      const { standby, group } = consumer;
      if (!standby || summaries.get(group?.id ?? 0)?.firstId !== standby.id) continue;
      consumer.standby = undefined;
      standby.activate();
    }
  }

  /** The engine sees a consumer only while it has room for more. */
  noteAll(): void {
    for (const { group, connection } of this.all())
      if (group) this.queue.engine.consumerLog.notePull(group, connection);
  }

  private all(): LocalConsumer[] {
    return [...this.byTopic.values()].flatMap((consumers) => [...consumers]);
  }

  private follow(name: string, topic: CachedTopic | undefined): void {
    for (const consumer of this.byTopic.get(name) ?? []) {
      if (topic && consumer.existsIn(topic)) continue;
      this.delete(name, consumer);
      consumer.queueDeleted();
    }
  }
}
