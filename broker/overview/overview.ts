import { setImmediate as letOthersRun } from "node:timers/promises";
import { chunked, groupedBy } from "../../contract/lists.ts";
import { sortedRows } from "../../contract/look/figure-rows.ts";
import type { Figures, Overview } from "../../contract/look/figures.ts";
import type { OverviewQuery } from "../../contract/routes/watch.ts";
import { isoTime } from "../../contract/values.ts";
import { readTopicNames, readWatchedGroups } from "../../db/insight/watched-groups.ts";
import type { Actor } from "../access/actor.ts";
import { catchUpEpisodes } from "../episodes/list.ts";
import type { Ground } from "../ground/ground.ts";
import { listTroubles } from "../health/trouble-list.ts";
import { readableChoice } from "../insight/scope.ts";
import { findAttention } from "./attention.ts";
import { figuresOf, type PlainFigures, sparklineOf } from "./figures.ts";
import { readVitals, type Vitals } from "./vitals.ts";

const TOPICS_AT_ONCE = 250;

/** Figures whose sparkline is made only if they are shown. */
interface Summed extends PlainFigures {
  name: string;
  vitals: Vitals[];
}

interface SummedTopic extends Summed {
  groups: (Summed & { paused: boolean })[];
}

async function mapInBatches<Item, Result>(items: readonly Item[], change: (item: Item) => Result): Promise<Result[]> {
  const results: Result[] = [];
  for (const some of chunked(items, TOPICS_AT_ONCE)) {
    if (results.length > 0) await letOthersRun();
    results.push(...some.map(change));
  }
  return results;
}

function byText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

function sumTopic(name: string, vitals: Vitals[], now: number): SummedTopic {
  const groups = vitals
    .sort((a, b) => byText(a.group.name, b.group.name))
    .map((one) => ({ ...figuresOf([one], now), name: one.group.name, paused: one.group.paused, vitals: [one] }));
  return { ...(groups.length === 1 && groups[0] ? groups[0] : figuresOf(vitals, now)), name, vitals, groups };
}

function shown(
  {
    counts,
    backlog,
    oldestPendingMs,
    inPerSecond,
    outPerSecond,
    attempts,
    failureRate,
    retryRate,
    consumers,
    drainMs,
    vitals,
  }: Omit<Summed, "name">,
  now: number,
): Figures {
  const sparkline = sparklineOf(vitals, now);
  return {
    counts,
    backlog,
    oldestPendingMs,
    inPerSecond,
    outPerSecond,
    attempts,
    failureRate,
    retryRate,
    consumers,
    drainMs,
    sparkline,
  };
}

function tableOf(topics: readonly SummedTopic[], query: OverviewQuery, now: number): Overview["table"] {
  const { limit, filter = "", sort = "name", descending = false } = query;
  const sorted = sortedRows(topics, { filter, sort, descending });
  const rows = sorted.slice(0, limit).map(({ topic, group }) => ({
    topic: topic.name,
    group: group?.name ?? null,
    paused: group?.paused ?? false,
    unread: topic.groups.length === 0,
    figures: shown(group ?? topic, now),
  }));
  return { rows, matchingRows: sorted.length, topicCount: topics.length };
}

export async function getOverview(ground: Ground, actor: Actor, query: OverviewQuery): Promise<Overview> {
  const { db } = ground;
  const choice = await readableChoice(ground, actor, query);
  await catchUpEpisodes(ground);
  const groups = await readWatchedGroups(db, choice);
  const now = ground.clock.now();
  const vitals = await readVitals(db, groups, now);
  const byTopic = groupedBy(vitals, ({ group }) => group.topicName);
  const names = choice.groups ? [...byTopic.keys()] : await readTopicNames(db, choice.topics);
  const topics = await mapInBatches(names.sort(byText), (name) => sumTopic(name, byTopic.get(name) ?? [], now));
  const common = {
    at: isoTime(now),
    ...(await findAttention(db, choice, vitals, now)),
    troubles: await listTroubles(ground, actor, query.topic),
    totals: shown({ ...figuresOf(vitals, now), vitals }, now),
  };
  await letOthersRun();
  if (query.limit !== undefined) return { ...common, topics: [], table: tableOf(topics, query, now) };
  return {
    ...common,
    topics: await mapInBatches(topics, (topic) => ({
      name: topic.name,
      ...shown(topic, now),
      groups: topic.groups.map((group) => ({
        topic: topic.name,
        name: group.name,
        paused: group.paused,
        ...shown(group, now),
      })),
    })),
  };
}

export async function listNames(
  ground: Ground,
  actor: Actor,
): Promise<{ topics: { name: string; groups: string[] }[] }> {
  const choice = await readableChoice(ground, actor);
  const groups = groupedBy(await readWatchedGroups(ground.db, choice), ({ topicName }) => topicName);
  const names = (await readTopicNames(ground.db, choice.topics)).sort(byText);
  return {
    topics: names.map((name) => ({ name, groups: (groups.get(name) ?? []).map((group) => group.name).sort(byText) })),
  };
}
