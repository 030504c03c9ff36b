import { readGroups, readTopic, readTopicVersions } from "../../../db/queue/catalog.ts";
import type { Queryable, Transaction } from "../../../db/session.ts";
import type { StoredGroup, StoredTopic } from "../../../domain/catalog.ts";
import type { Broker } from "../../broker.ts";
import { perBroker } from "../../per-broker.ts";

/** A topic with its groups, as of its `version`. */
export interface CachedTopic extends StoredTopic {
  groups: Map<string, StoredGroup>;
}

/** A transaction used a cached topic that has since changed. Nothing was written; look the topic up again. */
export class StaleCatalog extends Error {
  override readonly name = "StaleCatalog";
}

async function load(db: Queryable, name: string): Promise<CachedTopic | undefined> {
  // The version is read first, so the groups are at least as new as it says.
  const topic = await readTopic(db, name);
  return topic && { ...topic, groups: new Map((await readGroups(db, [topic.id])).map((group) => [group.name, group])) };
}

/** The topics that this node has used. Other nodes change them unseen, so each transaction calls `verify`. */
export class Catalog {
  private readonly broker: Broker;
  private readonly topics = new Map<string, CachedTopic>();
  private readonly loading = new Map<string, Promise<CachedTopic | undefined>>();

  constructor(broker: Broker) {
    this.broker = broker;
    broker.db.connections.onServerChange(() => this.topics.clear());
  }

  /** Whatever is cached or being loaded. That it lacks a topic or a group proves nothing: `reload` does. */
  get(name: string): CachedTopic | Promise<CachedTopic | undefined> {
    return this.topics.get(name) ?? this.loading.get(name) ?? this.reload(name);
  }

  async reload(name: string): Promise<CachedTopic | undefined> {
    const loading = load(this.broker.db, name);
    this.loading.set(name, loading);
    try {
      const topic = await loading;
      if (this.loading.get(name) === loading) {
        if (topic) this.topics.set(name, topic);
        else this.topics.delete(name);
      }
      return topic;
    } finally {
      if (this.loading.get(name) === loading) this.loading.delete(name);
    }
  }

  forget(name: string): void {
    this.topics.delete(name);
    this.loading.delete(name);
  }

  /** Forgets this copy, but not a newer one. */
  discard(topic: CachedTopic): void {
    if (this.topics.get(topic.name) === topic) this.topics.delete(topic.name);
  }

  /** Throws `StaleCatalog` unless the topics are current. With `hold` they stay so until the transaction ends. */
  async verify(tx: Transaction, topics: ReadonlySet<CachedTopic>, hold: boolean): Promise<void> {
    const versions = await readTopicVersions(
      tx,
      [...topics].map(({ id }) => id),
      hold,
    );
    const stale = [...topics].filter(({ id, version }) => versions.get(id) !== version);
    for (const topic of stale) this.discard(topic);
    if (stale.length > 0) throw new StaleCatalog();
  }

  /** The current topic, held until the transaction ends, for a transaction that learns midway that it needs one. */
  async hold(tx: Transaction, name: string): Promise<CachedTopic | undefined> {
    for (let topic = this.topics.get(name) ?? (await load(tx, name)); topic; topic = await load(tx, name)) {
      if ((await readTopicVersions(tx, [topic.id], true)).get(topic.id) === topic.version) return topic;
      this.discard(topic);
    }
    return undefined;
  }
}

export const catalogOf: (broker: Broker) => Catalog = perBroker((broker) => new Catalog(broker));

/** Runs `work` again for as long as it finds its topic stale. */
export async function untilCurrent<Result>(work: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof StaleCatalog)) throw error;
    }
  }
}
