import { LIMITS, SECOND_MS } from "../../../contract/limits.ts";
import { Problem } from "../../../contract/problem.ts";
import type { Database } from "../../../db/database.ts";
import { hasTopics, insertTopic, readTopic, readTopicsById } from "../../../db/queue/catalog.ts";
import { lockTopicForChange } from "../../../db/queue/revisions.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredTopic, TopicRef } from "../../../domain/catalog.ts";
import type { Clock } from "../../ground/clock.ts";
import { type CachedGroup, type CachedTopic, loadTopic, type TopicCache } from "./cache.ts";
import { groupNotFound, topicNotFound } from "./lookup.ts";
import { holdTopic } from "./verify.ts";

/** A change that has waited this long behind others of its topic is refused. */
const CHANGE_PATIENCE_MS = 10 * SECOND_MS;

/** Finds, creates and changes topics and groups. What it finds comes from the cache, so a transaction must verify it. */
export class Catalog {
  private readonly db: Database;
  private readonly clock: Clock;
  private readonly cache: TopicCache;
  private readonly beforeChange: (topicName: string) => void;
  /** The last change of each topic that is under way or waiting. */
  private readonly changes = new Map<number, Promise<unknown>>();
  private fullUntil = 0;

  constructor(db: Database, clock: Clock, cache: TopicCache, beforeChange: (topicName: string) => void) {
    this.db = db;
    this.clock = clock;
    this.cache = cache;
    this.beforeChange = beforeChange;
  }

  reload(name: string): Promise<CachedTopic | undefined> {
    return this.cache.reload(name);
  }

  /** What this node last read, if anything. */
  peek(name: string): CachedTopic | undefined {
    return this.cache.peek(name);
  }

  /** The listener hears of each topic that has been read again. */
  onReload(listener: (name: string, topic: CachedTopic | undefined) => void): void {
    this.cache.onReload(listener);
  }

  async topic(name: string, create: boolean): Promise<CachedTopic> {
    let topic = this.cache.peek(name) ?? (await this.cache.reload(name));
    if (!topic && create) {
      await this.ensureTopic(name);
      topic = await this.cache.reload(name);
    }
    if (!topic) throw topicNotFound(name);
    return topic;
  }

  /** `create` runs if the group is absent. */
  async group(topicName: string, name: string, create?: () => Promise<unknown>): Promise<CachedGroup> {
    let topic = this.cache.peek(topicName);
    if (!topic?.groups.has(name)) topic = await this.cache.reload(topicName);
    if (!topic?.groups.has(name) && create) {
      await create();
      topic = await this.cache.reload(topicName);
    }
    if (!topic) throw topicNotFound(topicName);
    const group = topic.groups.get(name);
    if (!group) throw groupNotFound(topicName, name);
    return { topic, group };
  }

  /** For use inside a transaction, which must not borrow another connection. It may be a little out of date. */
  async topicWithin(tx: Transaction, name: string): Promise<CachedTopic | undefined> {
    return this.cache.peek(name) ?? (await loadTopic(tx, name, this.clock.now()));
  }

  /** The current topic, held until the transaction ends, for one that learns midway that it publishes there. */
  async hold(tx: Transaction, name: string): Promise<CachedTopic | undefined> {
    let topic = await this.topicWithin(tx, name);
    if (!topic) return undefined;
    const stamp = await holdTopic(tx, topic);
    if (stamp?.version === topic.version && stamp.revision === topic.revision) return topic;
    // The cache catches up on a connection of its own, which this transaction must not wait for.
    this.cache.reload(name).catch(() => {});
    for (let heldId = topic.id; ; heldId = topic.id) {
      topic = await loadTopic(tx, name, this.clock.now(), topic);
      if (!topic || topic.id === heldId) return topic;
      await holdTopic(tx, topic);
    }
  }

  async ensureTopic(name: string): Promise<StoredTopic> {
    for (;;) {
      const topic = await readTopic(this.db, name);
      if (topic) return topic;
      await this.refuseIfFull(name);
      await this.db.transaction((tx) => insertTopic(tx, name, this.clock.now()));
    }
  }

  /** Runs a change to a topic or its groups while no publish to it is in flight on any node. */
  change<Result>(ref: TopicRef, work: (tx: Transaction, topic: StoredTopic) => Promise<Result>): Promise<Result> {
    return this.revise(ref, async (tx) => {
      await lockTopicForChange(tx, ref.id);
      const [topic] = await readTopicsById(tx, [ref.id]);
      if (!topic?.live) throw topicNotFound(ref.name);
      return work(tx, topic);
    });
  }

  /**
   * Runs a change that does not hold publishes up. `work` must raise the topic's revision, as `insertGroup` and
   * `reviseGroups` do. Every request that arrives after the commit sees the change; one in flight may not.
   * A node makes one change to a topic at a time, so that a locked topic takes only one connection.
   */
  async revise<Result>({ id, name }: TopicRef, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const giveUpAt = performance.now() + CHANGE_PATIENCE_MS;
    const run = (): Promise<Result> => {
      if (performance.now() < giveUpAt) return this.db.transaction(work);
      throw new Problem("overloaded", `Earlier changes to the topic "${name}" are taking too long. Try again.`);
    };
    this.beforeChange(name);
    const change = (this.changes.get(id) ?? Promise.resolve()).then(run, run);
    this.changes.set(id, change);
    const result = await change.finally(() => this.changes.get(id) === change && this.changes.delete(id));
    // If this fails, the next transaction finds the topic stale.
    await this.cache.reload(name).catch(() => {});
    return result;
  }

  private async refuseIfFull(name: string): Promise<void> {
    if (performance.now() >= this.fullUntil) {
      if (!(await hasTopics(this.db, LIMITS.topics))) return;
      this.fullUntil = performance.now() + SECOND_MS;
    }
    const detail = `The topic "${name}" was not created, as there are ${LIMITS.topics} already, which is the limit.`;
    throw new Problem(
      "limit_exceeded",
      `${detail} Put an order's or a customer's number in "key", not in the topic's name.`,
    );
  }
}
