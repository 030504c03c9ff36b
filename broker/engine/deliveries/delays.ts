import { readOnceSubscribed } from "../../../db/amqp/consumers.ts";
import { readLastPulls } from "../../../db/insight/consumers.ts";
import { readWatchedGroups, readWatchedGroupsById } from "../../../db/insight/watched-groups.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import type { Queryable } from "../../../db/session.ts";
import type { DeathRecord } from "../../../domain/message.ts";

/** Those that have had a subscriber, or a poller that has lately been there and has finished something. A look is neither. */
export async function findConsumed(db: Queryable, groupIds: readonly number[]): Promise<Set<number>> {
  if (groupIds.length === 0) return new Set();
  const [subscribed, pulls, counts] = await Promise.all([
    readOnceSubscribed(db, groupIds),
    readLastPulls(db, groupIds),
    readCounts(db, groupIds),
  ]);
  return new Set([...subscribed, ...[...pulls.keys()].filter((id) => counts.get(id)?.succeeded)]);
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
  const [sources, places, pulls] = await Promise.all([
    readWatchedGroups(db, { topics: distinct("topic"), groups: distinct("group") }),
    readWatchedGroupsById(db, placeIds),
    readLastPulls(db, placeIds),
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
  const isForWork = ({ groupId, death }: WaitingCopy): boolean =>
    forwarding.has(groupId) || (consumed.has(groupId) && (death.first.expired === true || pulls.has(groupId)));
  return (copy) =>
    copy.death.reason === "expired" && !noDelays.has(`${copy.death.topic} ${copy.death.group}`) && isForWork(copy);
}
