import { LRUCache } from "lru-cache";
import type { Database } from "../../../db/database.ts";
import { countGroups, readGroups, readGroupsChangedSince, readTopic } from "../../../db/queue/catalog.ts";
import { readTopicStamps, type TopicStamp } from "../../../db/queue/revisions.ts";
import type { Queryable } from "../../../db/session.ts";
import type { StoredGroup, StoredTopic } from "../../../domain/catalog.ts";
import type { Clock } from "../../ground/clock.ts";
import { loadTopology, type Topology } from "../exchanges/topology.ts";

/** A topic with its groups, at least as new as its `version` and `revision` say. But for `topology`, it is never changed. */
export interface CachedTopic extends StoredTopic {
  revision: number;
  groups: ReadonlyMap<string, StoredGroup>;
  /** Those that are not queues, and so take a plain publish by their filters. */
  plainGroups: readonly StoredGroup[];
  topology: Topology;
  readAt: number;
}

export interface CachedGroup {
  topic: CachedTopic;
  group: StoredGroup;
}

/** A deleted group's row is kept this long, so that nodes which read only what has changed learn of it. */
export const DELETED_GROUP_KEPT_MS = 10_000;

/** Topics and groups together. */
const MOST_CACHED = 50_000;

function withChanges(known: CachedTopic, changed: readonly StoredGroup[]): Map<string, StoredGroup> {
  const groups = new Map(known.groups);
  for (const group of changed) {
    if (group.live) groups.set(group.name, group);
    else if (groups.get(group.name)?.id === group.id) groups.delete(group.name);
  }
  return groups;
}

/** After a longer time a deleted group's row may be gone, so a count must show that no deletion was missed. */
async function loadGroups(
  db: Queryable,
  { id, revision }: TopicStamp,
  now: number,
  known?: CachedTopic,
): Promise<Map<string, StoredGroup>> {
  if (known) {
    const groups = withChanges(known, await readGroupsChangedSince(db, id, known.revision));
    if (now - known.readAt < DELETED_GROUP_KEPT_MS / 2) return groups;
    const unchanged = [...groups.values()].filter((group) => group.revision <= revision);
    if (known.revision <= revision && unchanged.length === (await countGroups(db, id, revision))) return groups;
  }
  return new Map((await readGroups(db, [id])).map((group) => [group.name, group]));
}

/** Reads a topic. With an earlier copy, only what has changed since is read. */
export async function loadTopic(
  db: Queryable,
  name: string,
  now: number,
  known?: CachedTopic,
): Promise<CachedTopic | undefined> {
  const topic = await readTopic(db, name);
  const [stamp] = topic ? await readTopicStamps(db, [topic.id]) : [];
  if (!topic || !stamp) return undefined;
  if (stamp.version !== topic.version) return loadTopic(db, name, now, known);
  const same = known?.id === topic.id;
  if (same && known.revision === stamp.revision && known.version === stamp.version) return known;
  // The revision was read first, so the groups are at least as new as it says.
  const [groups, topology] = await Promise.all([
    loadGroups(db, stamp, now, same ? known : undefined),
    loadTopology(db, topic.id, now, same ? known : undefined),
  ]);
  const plainGroups = [...groups.values()].filter(({ queue }) => queue === null);
  return { ...topic, revision: stamp.revision, groups, plainGroups, topology, readAt: now };
}

interface Loading {
  running: Promise<CachedTopic | undefined>;
  next?: Promise<CachedTopic | undefined>;
}

/** The topics that this node has used. Other nodes change them unseen, so each transaction checks the ones that it uses. */
export class TopicCache {
  private readonly db: Database;
  private readonly clock: Clock;
  private readonly topics = new LRUCache<string, CachedTopic>({
    maxSize: MOST_CACHED,
    sizeCalculation: ({ groups }) => 1 + groups.size,
  });
  private readonly loading = new Map<string, Loading>();
  private readonly listeners: ((name: string, topic: CachedTopic | undefined) => void)[] = [];

  constructor(db: Database, clock: Clock) {
    this.db = db;
    this.clock = clock;
    db.connections.onServerChange(() => this.topics.clear());
  }

  /** The listener hears of each topic that has been read again. */
  onReload(listener: (name: string, topic: CachedTopic | undefined) => void): void {
    this.listeners.push(listener);
  }

  peek(name: string): CachedTopic | undefined {
    return this.topics.get(name);
  }

  /** Reads the topic as it is now or later. Callers that arrive during one read share the next. */
  reload(name: string): Promise<CachedTopic | undefined> {
    const loading = this.loading.get(name);
    if (!loading) return this.load(name);
    const again = (): Promise<CachedTopic | undefined> => this.loading.get(name)?.running ?? this.load(name);
    loading.next ??= loading.running.then(again, again);
    return loading.next;
  }

  private load(name: string): Promise<CachedTopic | undefined> {
    const running = loadTopic(this.db, name, this.clock.now(), this.topics.peek(name))
      .then((topic) => {
        this.topics.set(name, topic);
        for (const listener of this.listeners) listener(name, topic);
        return topic;
      })
      .finally(() => this.loading.delete(name));
    this.loading.set(name, { running });
    return running;
  }
}
