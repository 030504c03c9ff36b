import { readOnceSubscribed } from "../../../db/amqp/consumers.ts";
import { readLastPulls } from "../../../db/insight/consumers.ts";
import { readWatchedGroups, readWatchedGroupsById } from "../../../db/insight/watched-groups.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import type { Queryable } from "../../../db/session.ts";
import type { DeathRecord } from "../../../domain/message.ts";

/**
 * Those that have had a subscriber, or a poller that has lately been there and has finished something. A look is neither.
 * Each says whether it has been pulled from lately.
 */
export async function findConsumed(
  db: Queryable,
  groupIds: readonly number[],
): Promise<Map<number, { lately: boolean }>> {
  if (groupIds.length === 0) return new Map();
  const [subscribed, pulls, counts] = await Promise.all([
    readOnceSubscribed(db, groupIds),
    readLastPulls(db, groupIds),
    readCounts(db, groupIds),
  ]);
  const polled = [...pulls.keys()].filter((id) => counts.get(id)?.succeeded);
  return new Map([...subscribed, ...polled].map((id) => [id, { lately: pulls.has(id) }]));
}

/** A copy that a dead-letter exchange has made, and the group in which it waits. */
export interface WaitingCopy {
  groupId: number;
  death: DeathRecord;
}

/**
 * Returns a test of whether one of these copies was only delayed: it expired from a queue that nobody consumes into one
 * that is made for work.
 */
export async function delayTest(
  db: Queryable,
  copies: readonly WaitingCopy[],
): Promise<(copy: WaitingCopy) => boolean> {
  const expiries = copies.filter(({ death }) => death.reason === "expired");
  if (expiries.length === 0) return () => false;
  const distinct = (part: "topic" | "group"): string[] => [...new Set(expiries.map(({ death }) => death[part]))];
  const placeIds = [...new Set(expiries.map(({ groupId }) => groupId))];
  const [sources, places] = await Promise.all([
    readWatchedGroups(db, { topics: distinct("topic"), groups: distinct("group") }),
    readWatchedGroupsById(db, placeIds),
  ]);
  const consumed = await findConsumed(
    db,
    [...sources, ...places].map(({ id }) => id),
  );
  const noDelays = new Set(
    sources.flatMap(({ id, topicName, name }) => (consumed.has(id) ? `${topicName} ${name}` : [])),
  );
  const forwarding = new Set(places.flatMap(({ id, forwards }) => (forwards ? id : [])));
  // One that had really died before is parked, unless its consumer is still about.
  const isForWork = ({ groupId, death }: WaitingCopy): boolean => {
    const place = consumed.get(groupId);
    return forwarding.has(groupId) || (place !== undefined && (death.first.expired === true || place.lately));
  };
  return (copy) =>
    copy.death.reason === "expired" && !noDelays.has(`${copy.death.topic} ${copy.death.group}`) && isForWork(copy);
}
