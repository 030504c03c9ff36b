import { readTopicStamps, type TopicStamp } from "../../../db/queue/revisions.ts";
import type { Transaction } from "../../../db/session.ts";
import { forShare } from "../../../db/sql.ts";
import type { TopicRef } from "../../../domain/catalog.ts";
import type { CachedTopic } from "./cache.ts";

/** A transaction used cached topics that have since changed. Nothing was written. */
export class StaleTopics extends Error {
  override readonly name = "StaleTopics";
  readonly names: readonly string[];

  constructor(names: readonly string[]) {
    super("A topic has changed");
    this.names = names;
  }
}

/** Another transaction holds the rows of these topics, so nothing could be published to them. Nothing was written. */
export class LockedTopics extends Error {
  override readonly name = "LockedTopics";
  readonly ids: ReadonlySet<number>;

  constructor(ids: ReadonlySet<number>) {
    super("A topic is locked");
    this.ids = ids;
  }
}

/** A transaction learnt midway that it needs a topic whose row another holds. It is to wait without its connection. */
export class LockedMidway extends Error {
  override readonly name = "LockedMidway";
  readonly topic: TopicRef;

  constructor(topic: TopicRef) {
    super("A topic is locked");
    this.topic = topic;
  }
}

/** Keeps a topic as it is until the commit. It never waits for the lock. Undefined if the topic is gone. */
export async function holdTopic(tx: Transaction, topic: TopicRef): Promise<TopicStamp | undefined> {
  const [stamp] = await readTopicStamps(tx, [topic.id], forShare(tx.waitsForLocks ? "SKIP LOCKED" : "NOWAIT"));
  if (!stamp && (await readTopicStamps(tx, [topic.id])).length > 0) throw new LockedMidway(topic);
  return stamp;
}

export interface TopicsInUse {
  all: ReadonlySet<CachedTopic>;
  /** These are published to. They stay as they are until the commit, so that a new group misses no message. */
  heldIds: ReadonlySet<number>;
  /** The topics were read after the requests had arrived, so a still newer revision need not be followed. */
  justRead: boolean;
}

/** Throws unless the cached topics are current. It never waits for a lock. */
export async function verifyTopics(tx: Transaction, { all, heldIds, justRead }: TopicsInUse): Promise<void> {
  const otherIds = [...all].map(({ id }) => id).filter((id) => !heldIds.has(id));
  const found = await Promise.all([
    readTopicStamps(tx, [...heldIds], forShare("SKIP LOCKED")),
    readTopicStamps(tx, otherIds),
  ]);
  const stamps = new Map(found.flat().map((stamp) => [stamp.id, stamp]));
  const skipped = [...heldIds].filter((id) => !stamps.has(id));
  // A row that was skipped is either locked or gone.
  const locked = skipped.length > 0 ? await readTopicStamps(tx, skipped) : [];
  if (locked.length > 0) throw new LockedTopics(new Set(locked.map(({ id }) => id)));
  const stale = [...all].filter(({ id, version, revision }) => {
    const stamp = stamps.get(id);
    return stamp?.version !== version || (!justRead && stamp.revision !== revision);
  });
  if (stale.length > 0) throw new StaleTopics(stale.map(({ name }) => name));
}
