import { readWatchedGroups } from "../../../db/insight/watched-groups.ts";
import type { Queryable } from "../../../db/session.ts";
import type { DeathRecord } from "../../../domain/message.ts";

/** The queue in which a copy waits. */
interface Place {
  /** Whether a consumer has asked it for work lately. */
  pulled: boolean;
  forwards: boolean;
}

/**
 * Returns a test of whether one of these deaths was only a delay: an expiry that leads from a queue that nobody consumes
 * to one that is made for work.
 */
export async function delayTest(
  db: Queryable,
  deaths: readonly DeathRecord[],
): Promise<(death: DeathRecord, place: Place) => boolean> {
  const expiries = deaths.filter(({ reason }) => reason === "expired");
  const distinct = (part: "topic" | "group"): string[] => [...new Set(expiries.map((death) => death[part]))];
  const sources =
    expiries.length > 0 ? await readWatchedGroups(db, { topics: distinct("topic"), groups: distinct("group") }) : [];
  const noDelays = new Set(sources.flatMap(({ topicName, name, delays }) => (delays ? [] : `${topicName} ${name}`)));
  return ({ reason, topic, group }, { pulled, forwards }) =>
    reason === "expired" && !noDelays.has(`${topic} ${group}`) && (pulled || forwards);
}
