import type { DeadLetterQueue } from "../../contract/amqp.ts";
import { byGroup, chunked } from "../../contract/lists.ts";
import type { DeadReason } from "../../contract/states.ts";
import { isoTime } from "../../contract/values.ts";
import { readDeaths, readDeathsAtEnds } from "../../db/amqp/deaths.ts";
import { readConsumers } from "../../db/insight/consumers.ts";
import { readGroupsWithWork, readWatchedGroups, type WatchedGroup } from "../../db/insight/watched-groups.ts";
import { readGroupsById } from "../../db/queue/catalog.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import type { Queryable } from "../../db/session.ts";
import type { DeathRecord } from "../../domain/message.ts";
import type { Actor } from "../access/actor.ts";
import { delayTest } from "../engine/deliveries/delays.ts";
import type { Ground } from "../ground/ground.ts";
import { type About, readableChoice, Scope } from "../insight/scope.ts";
import { LIVE_MS } from "../insight/series.ts";
import { scanPage } from "../search/scan/scan.ts";

const GROUPS_AT_ONCE = 500;
/** How many of a queue's newest messages are sorted by where they died. */
const SAMPLE = 500;
/** How many queues without a consumer are searched although neither end of them is a dead letter. */
const MOST_GUESSES = 10;

const STATES = ["pending", "retrying"] as const;

/** The messages that wait in one group in one state. */
interface Backlog {
  group: WatchedGroup;
  state: (typeof STATES)[number];
  waiting: number;
  consumers: number;
  /** Of its group's oldest and newest messages. */
  deaths: DeathRecord[];
}

async function readBacklogs(db: Queryable, groups: readonly WatchedGroup[], now: number): Promise<Backlog[]> {
  const ids = groups.map(({ id }) => id);
  const [counts, deaths, consumers] = await Promise.all([
    readCounts(db, ids),
    readDeathsAtEnds(db, ids),
    readConsumers(db, ids, now - LIVE_MS),
  ]);
  const consumersOf = byGroup(consumers);
  return groups.flatMap((group) =>
    STATES.map((state) => ({
      group,
      state,
      waiting: counts.get(group.id)?.[state] ?? 0,
      consumers: consumersOf.get(group.id)?.length ?? 0,
      deaths: deaths.get(group.id) ?? [],
    })).filter(({ waiting }) => waiting > 0),
  );
}

/** Returns a test of whether a copy with one of these deaths is a dead letter where it waits, and not work to be done. */
async function deadLetterTest(
  db: Queryable,
  backlogs: readonly Pick<Backlog, "group" | "deaths">[],
): Promise<(backlog: Backlog, death: DeathRecord) => boolean> {
  const wasDelayed = await delayTest(
    db,
    backlogs.flatMap(({ group, deaths }) => deaths.map((death) => ({ groupId: group.id, death }))),
  );
  return ({ group: { id, name } }, death) =>
    death.reason !== "forwarded" && death.first.group !== name && !wasDelayed({ groupId: id, death });
}

async function describe(view: Queryable, backlog: Backlog): Promise<DeadLetterQueue | undefined> {
  const { group, state, waiting, consumers } = backlog;
  const scope = new Scope([], await readGroupsById(view, [group.id]));
  const { deliveries, nextCursor } = await scanPage(view, scope, { state }, { limit: SAMPLE });
  // One that will expire and be forwarded is on its way, as in a retry queue.
  const staying = deliveries.filter(({ expiresAt }) => expiresAt === null || !group.forwards);
  const deaths = await readDeaths(
    view,
    staying.map(({ messageId }) => messageId),
  );
  const isDeadLetter = await deadLetterTest(view, [backlog, { group, deaths: [...deaths.values()] }]);
  const firsts = [...new Set([...deaths.values()].map(({ first }) => first.group))];
  const existing =
    firsts.length > 0 ? await readWatchedGroups(view, { topics: [group.topicName], groups: firsts }) : [];
  const existingNames = new Set(existing.map(({ name }) => name));
  const sources = new Map<string, DeadLetterQueue["sources"][number]>();
  for (const { messageId, dueAt } of staying) {
    const death = deaths.get(messageId);
    if (!death || !isDeadLetter(backlog, death)) continue;
    const source = sources.get(death.group) ?? {
      queue: death.group,
      dead: 0,
      stranded: 0,
      reasons: {},
      lastAt: isoTime(dueAt),
    };
    const reason = death.reason as DeadReason;
    source.dead++;
    if (!existingNames.has(death.first.group)) source.stranded++;
    source.reasons[reason] = (source.reasons[reason] ?? 0) + 1;
    sources.set(death.group, source);
  }
  const complete = nextCursor === null;
  if (sources.size === 0 && (complete || !backlog.deaths.some((death) => isDeadLetter(backlog, death)))) return;
  return {
    topic: group.topicName,
    queue: group.name,
    state,
    waiting: complete ? deliveries.length : Math.max(waiting, deliveries.length + 1),
    counted: deliveries.length,
    consumers,
    sources: [...sources.values()].sort((a, b) => b.dead - a.dead),
  };
}

/** The queues in which dead letters wait: those without a consumer first, and then the fullest. */
export async function listDeadLetterQueues(
  ground: Ground,
  actor: Actor,
  { limit, ...about }: About & { limit: number },
): Promise<{ queues: DeadLetterQueue[]; more: boolean }> {
  const { db, clock } = ground;
  const { topics } = await readableChoice(ground, actor, about);
  const groups = (await readGroupsWithWork(db, { topics }, [])).filter(({ delays }) => !delays);
  const backlogs: Backlog[] = [];
  for (const some of chunked(groups, GROUPS_AT_ONCE)) backlogs.push(...(await readBacklogs(db, some, clock.now())));
  const isDeadLetter = await deadLetterTest(db, backlogs);
  const isLikely = (backlog: Backlog): boolean => backlog.deaths.some((death) => isDeadLetter(backlog, death));
  const rank = ({ group, deaths, consumers }: Backlog): number =>
    Number(consumers > 0) - 2 * Number(group.name === about.group || deaths.some((one) => one.group === about.group));
  backlogs.sort((a, b) => rank(a) - rank(b) || b.waiting - a.waiting || a.group.id - b.group.id);
  const likely = backlogs.filter(isLikely);
  const guesses = backlogs.filter((one) => one.consumers === 0 && !isLikely(one)).slice(0, MOST_GUESSES);
  const queues: DeadLetterQueue[] = [];
  for (const backlog of [...likely.slice(0, limit), ...guesses]) {
    const found = await db.snapshot((view) => describe(view, backlog));
    if (!found) continue;
    const isAsked = (name: string): boolean => name === (about.group ?? name);
    if (
      isAsked(found.queue) ||
      [...found.sources.map(({ queue }) => queue), ...backlog.deaths.map(({ group }) => group)].some(isAsked)
    )
      queues.push(found);
  }
  queues.sort((a, b) => Number(a.consumers > 0) - Number(b.consumers > 0) || b.waiting - a.waiting);
  const next = likely[limit];
  const more = queues.length > limit || (next !== undefined && (about.group === undefined || rank(next) < 0));
  return { queues: queues.slice(0, limit), more };
}
