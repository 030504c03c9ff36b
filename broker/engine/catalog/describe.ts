import type { Group } from "../../../contract/groups.ts";
import { STATES } from "../../../contract/states.ts";
import type { Topic } from "../../../contract/topics.ts";
import { isoTime, isoTimeOrNull } from "../../../contract/values.ts";
import { readGroups } from "../../../db/queue/catalog.ts";
import { readOldestDue } from "../../../db/queue/group-heads.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import type { QueueDefinition } from "../../../domain/amqp/queue.ts";
import type { StoredGroup, StoredTopic } from "../../../domain/catalog.ts";
import { zeroCounts } from "../../../domain/counts.ts";
import type { Ground } from "../../ground/ground.ts";

function describeQueue({ type, temporaryFor, rules }: QueueDefinition): Group["queue"] {
  const deadLetterExchange = rules.deadLetter?.exchange ?? null;
  return { type: type === "quorum" ? type : "classic", temporary: temporaryFor !== null, deadLetterExchange };
}

export async function describeGroups(ground: Ground, rows: readonly StoredGroup[]): Promise<Group[]> {
  if (rows.length === 0) return [];
  const ids = rows.map(({ id }) => id);
  const [counts, oldestDue] = await Promise.all([readCounts(ground.db, ids), readOldestDue(ground.db, ids)]);
  const now = ground.clock.now();
  return rows.map((row) => ({
    topic: row.topicName,
    name: row.name,
    createdAt: isoTime(row.createdAt),
    backfilling: row.backfill !== null,
    pausedUntil: (row.pausedUntil ?? 0) > now ? isoTimeOrNull(row.pausedUntil) : null,
    breakerOpenedAt: isoTimeOrNull(row.breakerOpenedAt),
    ...(row.queue && { queue: describeQueue(row.queue) }),
    counts: counts.get(row.id) ?? zeroCounts(),
    oldestPendingMs: Math.max(0, now - (oldestDue.get(row.id) ?? now)),
    from: row.startsFrom,
    ...row.settings,
  }));
}

export async function describeGroup(ground: Ground, row: StoredGroup): Promise<Group> {
  return (await describeGroups(ground, [row]))[0] as Group;
}

export async function describeTopics(ground: Ground, rows: readonly StoredTopic[]): Promise<Topic[]> {
  const topics = new Map<string, Topic>();
  for (const { name, createdAt, settings } of rows) {
    topics.set(name, { name, createdAt: isoTime(createdAt), ...settings, counts: zeroCounts(), groups: [] });
  }
  for (const group of await describeGroups(
    ground,
    await readGroups(
      ground.db,
      rows.map(({ id }) => id),
    ),
  )) {
    const topic = topics.get(group.topic);
    if (!topic) continue;
    topic.groups.push(group);
    for (const state of STATES) topic.counts[state] += group.counts[state];
  }
  return [...topics.values()];
}

export async function describeTopic(ground: Ground, row: StoredTopic): Promise<Topic> {
  return (await describeTopics(ground, [row]))[0] as Topic;
}
