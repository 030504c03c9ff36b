import { LRUCache } from "lru-cache";
import { LIMITS } from "../../contract/limits.ts";
import { readTopicsAfterId } from "../../db/queue/catalog.ts";
import { DEDUP_KEY, IDEMPOTENCY_KEY } from "../../db/queue/publish-keys.ts";
import { UNHELD_LISTS } from "../../db/queue/unheld.ts";
import { FINISHED_KINDS, lockOldArchived } from "../../db/retention/archive.ts";
import { deleteOldPublishKeys, deleteUnheld } from "../../db/retention/delete.ts";
import { purgeTopic } from "../../db/retention/purge.ts";
import { type GroupAges, type PartitionAge, readSurvey, type TopicAges } from "../../db/retention/survey.ts";
import { trimPartition } from "../../db/retention/trim-partition.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { QueueContext } from "../engine/engine.ts";
import { archivePass, type NextPass } from "./archive-pass.ts";
import { groupPurge } from "./purge.ts";
import { deleteDeliveries, removal, STEP, type Sweep, sweepStep } from "./sweep.ts";

/** Few enough that reading them holds other work up for milliseconds. */
const TOPICS_PER_PAGE = 200;

type Planned = Generator<[name: string, sweep: Sweep]>;

interface LiveTopic {
  topic: StoredTopic;
  now: number;
  /** False while a new group is catching up: it is owed the messages that were there when it was made. */
  mayDelete: boolean;
}

/** Returns how many were due, or 0 if another node holds them all and will go on from there. */
async function deleteArchived(t: Transition, groupId: number, cutoff: number): Promise<number> {
  const { found, locked } = await lockOldArchived(t.tx, groupId, cutoff, STEP);
  await deleteDeliveries(t, locked);
  return locked.length > 0 ? found : 0;
}

/** Finds the sweeps that have something to do. */
export class SweepPlanner {
  private readonly queue: QueueContext;
  private readonly nextPasses = new LRUCache<string, NextPass>({ max: 100_000 });

  constructor(queue: QueueContext) {
    this.queue = queue;
  }

  /** The sweeps, by name, of the next topics. `lastId` is null after the last page. */
  async plan(afterId: number): Promise<{ sweeps: Map<string, Sweep>; lastId: number | null }> {
    const { db, clock } = this.queue;
    // Topics first: a group that is newer than the survey then shows as a change of the topic's version.
    const page = await readTopicsAfterId(db, afterId, TOPICS_PER_PAGE);
    if (page.length === 0) return { sweeps: new Map(), lastId: null };
    const survey = await readSurvey(
      db,
      page.map(({ id }) => id),
    );
    const now = clock.now();
    const catchingUp = new Set(
      survey.groups.filter(({ live, backfilling }) => live && backfilling).map(({ topicId }) => topicId),
    );
    const live = new Map(
      page
        .filter((topic) => topic.live)
        .map((topic) => [topic.id, { topic, now, mayDelete: !catchingUp.has(topic.id) }]),
    );
    return { sweeps: new Map(this.sweepsOf(survey, live)), lastId: page[TOPICS_PER_PAGE - 1]?.id ?? null };
  }

  private *sweepsOf(
    { groups, topics, partitions }: Awaited<ReturnType<typeof readSurvey>>,
    live: ReadonlyMap<number, LiveTopic>,
  ): Planned {
    const { engine } = this.queue;
    for (const group of groups) {
      const owner = live.get(group.topicId);
      if (group.live && owner) yield* this.groupSweeps(owner, group);
      else if (!group.live && owner?.mayDelete !== false) yield [`purge group ${group.id}`, groupPurge(engine, group)];
    }
    for (const topic of topics) {
      const owner = live.get(topic.id);
      if (!topic.live)
        yield [`purge topic ${topic.id}`, () => sweepStep(engine, ({ tx }) => purgeTopic(tx, topic.id, STEP))];
      else if (owner) yield* this.topicSweeps(owner, topic);
    }
    for (const partition of partitions) {
      const owner = live.get(partition.topicId);
      if (owner) yield* this.partitionSweeps(owner, partition);
    }
  }

  private *groupSweeps({ topic, now, mayDelete }: LiveTopic, group: GroupAges): Planned {
    const { queue, nextPasses } = this;
    for (const kind of FINISHED_KINDS) {
      const name = `archive ${group.id} ${kind}`;
      const oldest = group[kind];
      const { earliest, notBefore } = nextPasses.get(name) ?? { earliest: 0, notBefore: 0 };
      if (oldest === null) nextPasses.delete(name);
      else if (Math.max(oldest, earliest) <= now - topic.settings.archiveAfterMs && notBefore <= now)
        yield [name, archivePass(queue, topic, { groupId: group.id, kind }, (next) => nextPasses.set(name, next))];
    }
    const cutoff = now - topic.settings.deleteAfterMs;
    if (mayDelete && group.archived !== null && group.archived <= cutoff)
      yield [`delete ${group.id}`, removal(queue.engine, topic, (t) => deleteArchived(t, group.id, cutoff))];
  }

  private *topicSweeps({ topic, now, mayDelete }: LiveTopic, ages: TopicAges): Planned {
    const { engine } = this.queue;
    const windows = [
      [IDEMPOTENCY_KEY, ages.idempotencyKey, now - LIMITS.idempotencyWindowMs],
      [DEDUP_KEY, ages.dedupKey, now - topic.settings.dedupWindowMs],
    ] as const;
    for (const [kind, oldest, end] of windows) {
      if (oldest === null || oldest > end) continue;
      const keys = { topicId: topic.id, kind };
      yield [`keys ${topic.id} ${kind}`, removal(engine, topic, ({ tx }) => deleteOldPublishKeys(tx, keys, end, STEP))];
    }
    const cutoff = now - topic.settings.deleteAfterMs;
    for (const list of UNHELD_LISTS) {
      const oldest = ages[list];
      const isAwaited = list === "unrouted" && !topic.hadGroup;
      if (!mayDelete || isAwaited || oldest === null || oldest > cutoff) continue;
      yield [`${list} ${topic.id}`, removal(engine, topic, ({ tx }) => deleteUnheld(tx, list, topic.id, cutoff, STEP))];
    }
  }

  private *partitionSweeps({ topic, now, mayDelete }: LiveTopic, age: PartitionAge): Planned {
    const { maxAgeMs, maxBytes } = topic.settings.stream ?? {};
    const { topicId, partition } = age;
    const trim = {
      topicId,
      partition,
      cutoff: now - (maxAgeMs ?? now),
      maxBytes: maxBytes ?? Number.POSITIVE_INFINITY,
    };
    if (mayDelete && (age.oldest <= trim.cutoff || (age.bytes > trim.maxBytes && age.length > 1)))
      yield [
        `trim ${topicId} ${partition}`,
        removal(this.queue.engine, topic, ({ tx }) => trimPartition(tx, trim, STEP)),
      ];
  }
}
