import { DEDUP_KEY, IDEMPOTENCY_KEY } from "../queue/publish-keys.ts";
import type { UnheldList } from "../queue/unheld.ts";
import type { Queryable } from "../session.ts";
import { type Sql, sql, trusted } from "../sql.ts";

/** The oldest of each kind of row that a group has, as a time; null where it has none. */
export interface GroupAges {
  id: number;
  topicId: number;
  live: boolean;
  deletedAt: number | null;
  backfilling: boolean;
  /** When the message with the lowest id was published. Nothing with a higher id can have finished much earlier. */
  plainSuccess: number | null;
  successRun: number | null;
  succeeded: number | null;
  cancelled: number | null;
  archived: number | null;
}

export interface TopicAges {
  id: number;
  live: boolean;
  unrouted: number | null;
  outlived: number | null;
  idempotencyKey: number | null;
  dedupKey: number | null;
}

export interface PartitionAge {
  topicId: number;
  partition: number;
  length: number;
  bytes: number;
  oldest: number;
}

export interface Survey {
  groups: GroupAges[];
  topics: TopicAges[];
  /** Those that are not empty. */
  partitions: PartitionAge[];
}

function firstDetour(state: string): Sql {
  return sql`SELECT message_id FROM detours FORCE INDEX (by_state) WHERE group_id = g.id AND state = ${state}
    ORDER BY group_id, message_id LIMIT 1`;
}

function firstIn(list: UnheldList): Sql {
  return sql`SELECT message_id FROM ${trusted(list)} FORCE INDEX (PRIMARY) WHERE topic_id = t.id
    ORDER BY topic_id, message_id LIMIT 1`;
}

function oldestKey(kind: number): Sql {
  return sql`SELECT used_at FROM publish_keys FORCE INDEX (by_age) WHERE topic_id = t.id AND kind = ${kind}
    ORDER BY topic_id, used_at LIMIT 1`;
}

async function readPublishTimes(db: Queryable, ids: readonly (number | null)[]): Promise<Map<number, number>> {
  const present = [...new Set(ids)].filter((id) => id !== null);
  if (present.length === 0) return new Map();
  const rows = await db.query<{ id: number; at: number }>(
    sql`SELECT id, published_at AS at FROM messages FORCE INDEX (PRIMARY) WHERE id IN (${present})`,
  );
  return new Map(rows.map(({ id, at }) => [id, at]));
}

/** Four statements, however many groups there are, that read one index entry for each figure. Deleted ones too. */
export async function readSurvey(db: Queryable, topicIds: readonly number[]): Promise<Survey> {
  const groups = await db.query<GroupAges>(sql`SELECT g.id, g.topic_id AS topicId, g.live, g.deleted_at AS deletedAt,
    g.catch_up IS NOT NULL AS backfilling,
    (SELECT message_id FROM succeeded FORCE INDEX (PRIMARY) WHERE group_id = g.id ORDER BY group_id, message_id LIMIT 1) AS plainSuccess,
    (SELECT first_id FROM succeeded_runs FORCE INDEX (PRIMARY) WHERE group_id = g.id ORDER BY group_id, last_id LIMIT 1) AS successRun,
    (${firstDetour("succeeded")}) AS succeeded, (${firstDetour("cancelled")}) AS cancelled,
    (SELECT archived_at FROM archive FORCE INDEX (by_age) WHERE group_id = g.id ORDER BY group_id, archived_at LIMIT 1) AS archived
    FROM topic_groups g WHERE g.topic_id IN (${topicIds})`);
  const topics = await db.query<TopicAges>(sql`SELECT t.id, t.live,
    (${firstIn("unrouted")}) AS unrouted, (${firstIn("outlived")}) AS outlived,
    (${oldestKey(IDEMPOTENCY_KEY)}) AS idempotencyKey, (${oldestKey(DEDUP_KEY)}) AS dedupKey
    FROM topics t WHERE t.id IN (${topicIds})`);
  const partitions = await db.query<PartitionAge>(sql`SELECT p.topic_id AS topicId, p.part AS \`partition\`,
    p.next_offset - p.first_offset AS length, p.bytes, e.at AS oldest
    FROM stream_partitions p STRAIGHT_JOIN stream_entries e FORCE INDEX (PRIMARY)
    ON e.topic_id = p.topic_id AND e.part = p.part AND e.position = p.first_offset WHERE p.topic_id IN (${topicIds})`);
  const times = await readPublishTimes(db, [
    ...groups.flatMap((group) => [group.plainSuccess, group.successRun, group.succeeded, group.cancelled]),
    ...topics.flatMap((topic) => [topic.unrouted, topic.outlived]),
  ]);
  const published = (id: number | null): number | null => (id === null ? null : (times.get(id) ?? 0));
  return {
    groups: groups.map((group) => ({
      ...group,
      live: Boolean(group.live),
      backfilling: Boolean(group.backfilling),
      plainSuccess: published(group.plainSuccess),
      successRun: published(group.successRun),
      succeeded: published(group.succeeded),
      cancelled: published(group.cancelled),
    })),
    topics: topics.map((topic) => ({
      ...topic,
      live: Boolean(topic.live),
      unrouted: published(topic.unrouted),
      outlived: published(topic.outlived),
    })),
    partitions,
  };
}
