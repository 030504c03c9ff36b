import { TOPIC_EXCHANGE } from "../../../contract/amqp.ts";
import { addDropped, type Dropped } from "../../../db/amqp/dropped.ts";
import type { QueueContext } from "../../engine/engine.ts";

/** Counts the messages that an exchange routed nowhere. They are gathered in memory, so a flood of them writes little. */
export class DropCounter {
  private readonly queue: QueueContext;
  private readonly unsaved = new Map<string, Dropped>();

  constructor(queue: QueueContext) {
    this.queue = queue;
    queue.engine.onCommit(({ dropped }) => {
      for (const { topicId, fields } of dropped) {
        const { exchange = TOPIC_EXCHANGE, routingKey = "" } = fields ?? {};
        this.add({ topicId, exchange, total: 1, lastAt: queue.clock.now(), lastKey: routingKey });
      }
    });
  }

  async save(): Promise<void> {
    const counts = [...this.unsaved].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, count]) => count);
    if (counts.length === 0) return;
    this.unsaved.clear();
    await addDropped(this.queue.db, counts).catch((error: unknown) => {
      for (const count of counts) this.add(count);
      throw error;
    });
  }

  private add(count: Dropped): void {
    const key = `${count.topicId}:${count.exchange}`;
    this.unsaved.set(key, { ...count, total: count.total + (this.unsaved.get(key)?.total ?? 0) });
  }
}
