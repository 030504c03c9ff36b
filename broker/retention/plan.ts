import { LIMITS } from "../../contract/limits.ts";
import { readTopics } from "../../db/queue/catalog.ts";
import { DEDUP_KEY, IDEMPOTENCY_KEY } from "../../db/queue/publish-keys.ts";
import { SHELVES } from "../../db/retention/archive.ts";
import { deleteArchived, deletePublishKeys, deleteUnrouted } from "../../db/retention/delete.ts";
import { purgeGroup, purgeTopic } from "../../db/retention/purge.ts";
import { type GroupAges, type PartitionAge, readSurvey, type TopicAges } from "../../db/retention/survey.ts";
import { trimPartition } from "../../db/retention/trim-partition.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { Broker } from "../broker.ts";
import { perBroker } from "../per-broker.ts";
import { archivePass, type Outlook } from "./archive-pass.ts";
import { removal, STEP, type Sweep } from "./sweep.ts";

type Planned = Generator<[name: string, sweep: Sweep]>;

interface Setting {
  broker: Broker;
  topic: StoredTopic;
  now: number;
  /** False while a new group is catching up: it is owed the messages that were there when it was made. */
  mayDelete: boolean;
}

const outlooksOf = perBroker(() => new Map<string, Outlook>());

function* groupSweeps({ broker, topic, now, mayDelete }: Setting, group: GroupAges): Planned {
  const outlooks = outlooksOf(broker);
  for (const shelf of SHELVES) {
    const name = `archive ${group.id} ${shelf}`;
    const oldest = group[shelf];
    const { earliest, restUntil } = outlooks.get(name) ?? { earliest: 0, restUntil: 0 };
    if (oldest === null) outlooks.delete(name);
    else if (Math.max(oldest, earliest) <= now - topic.settings.archiveAfterMs && restUntil <= now) {
      yield [name, archivePass(broker, topic, { groupId: group.id, shelf }, (outlook) => outlooks.set(name, outlook))];
    }
  }
  const cutoff = now - topic.settings.deleteAfterMs;
  if (mayDelete && group.archived !== null && group.archived <= cutoff) {
    yield [`delete ${group.id}`, removal(broker, topic, (tx) => deleteArchived(tx, group.id, cutoff, STEP))];
  }
}

function* topicSweeps({ broker, topic, now, mayDelete }: Setting, ages: TopicAges): Planned {
  const windows = [
    [IDEMPOTENCY_KEY, ages.idempotencyKey, now - LIMITS.idempotencyWindowMs],
    [DEDUP_KEY, ages.dedupKey, now - topic.settings.dedupWindowMs],
  ] as const;
  for (const [kind, oldest, end] of windows) {
    if (oldest === null || oldest > end) continue;
    const keys = { topicId: topic.id, kind };
    yield [`keys ${topic.id} ${kind}`, removal(broker, topic, (tx) => deletePublishKeys(tx, keys, end, STEP))];
  }
  const cutoff = now - topic.settings.deleteAfterMs;
  if (mayDelete && topic.hadGroup && ages.unrouted !== null && ages.unrouted <= cutoff) {
    yield [`unrouted ${topic.id}`, removal(broker, topic, (tx) => deleteUnrouted(tx, topic.id, cutoff, STEP))];
  }
}

function* partitionSweeps({ broker, topic, now, mayDelete }: Setting, age: PartitionAge): Planned {
  const { maxAgeMs, maxBytes } = topic.settings.stream ?? {};
  const { topicId, partition } = age;
  const trim = { topicId, partition, cutoff: now - (maxAgeMs ?? now), maxBytes: maxBytes ?? Number.POSITIVE_INFINITY };
  if (mayDelete && (age.oldest <= trim.cutoff || (age.bytes > trim.maxBytes && age.length > 1))) {
    yield [`trim ${topicId} ${partition}`, removal(broker, topic, (tx) => trimPartition(tx, trim, STEP))];
  }
}

/** The sweeps that have something to do, by name. */
export async function planSweeps(broker: Broker): Promise<Map<string, Sweep>> {
  // Topics first: a group that is newer than the survey then shows as a change of the topic's version.
  const live = await readTopics(broker.db);
  const { groups, topics, partitions } = await readSurvey(broker.db);
  const now = broker.clock.now();
  const catchingUp = new Set(groups.filter((group) => group.live && group.backfilling).map(({ topicId }) => topicId));
  const settings = new Map(
    live.map((topic) => [topic.id, { broker, topic, now, mayDelete: !catchingUp.has(topic.id) }]),
  );

  function* all(): Planned {
    for (const group of groups) {
      const setting = settings.get(group.topicId);
      if (group.live && setting) yield* groupSweeps(setting, group);
      if (group.live || setting?.mayDelete === false) continue;
      for (const shelf of SHELVES) outlooksOf(broker).delete(`archive ${group.id} ${shelf}`);
      yield [`purge group ${group.id}`, () => broker.db.transaction((tx) => purgeGroup(tx, group.id, STEP))];
    }
    for (const topic of topics) {
      const setting = settings.get(topic.id);
      if (!topic.live)
        yield [`purge topic ${topic.id}`, () => broker.db.transaction((tx) => purgeTopic(tx, topic.id, STEP))];
      else if (setting) yield* topicSweeps(setting, topic);
    }
    for (const partition of partitions) {
      const setting = settings.get(partition.topicId);
      if (setting) yield* partitionSweeps(setting, partition);
    }
  }
  return new Map(all());
}
