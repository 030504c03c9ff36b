import { Problem } from "../../../contract/problem.ts";
import { lockTopology } from "../../../db/amqp/topology.ts";
import type { Transaction } from "../../../db/session.ts";
import type { TopicRef } from "../../../domain/catalog.ts";
import type { Catalog } from "../../engine/catalog/catalog.ts";

const MOST_PER_TRANSACTION = 50;

interface Change {
  work(tx: Transaction): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Runs changes to a topic's queues, exchanges, bindings and consumers, one at a time across all nodes. Those that arrive
 * together share a transaction, since after a restart thousands do. Publishes are not held up.
 */
export class TopologyChanges {
  private readonly catalog: Catalog;
  private readonly waiting = new Map<number, Change[]>();

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  /** `work` may refuse only before it writes. When this resolves, the node's cache has the change. */
  run<Result>(topic: TopicRef, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const waiting = this.waiting.get(topic.id) ?? [];
      waiting.push({ work, resolve, reject } as Change);
      if (this.waiting.has(topic.id)) return;
      this.waiting.set(topic.id, waiting);
      queueMicrotask(() => void this.runAll(topic, waiting));
    });
  }

  private async runAll(topic: TopicRef, waiting: Change[]): Promise<void> {
    while (waiting.length > 0) {
      const changes = waiting.splice(0, MOST_PER_TRANSACTION);
      try {
        for (const answer of await this.catalog.revise(topic, (tx) => this.apply(tx, topic, changes))) answer();
      } catch (error) {
        for (const { reject } of changes) reject(error);
      }
    }
    this.waiting.delete(topic.id);
  }

  private async apply(tx: Transaction, topic: TopicRef, changes: readonly Change[]): Promise<(() => void)[]> {
    await lockTopology(tx, topic.id);
    const answers: (() => void)[] = [];
    for (const { work, resolve, reject } of changes) {
      try {
        const result = await work(tx);
        answers.push(() => resolve(result));
      } catch (error) {
        if (!(error instanceof Problem) || error.status >= 500) throw error;
        answers.push(() => reject(error));
      }
    }
    return answers;
  }
}
