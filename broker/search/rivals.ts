import { byGroup } from "../../contract/lists.ts";
import { readGroupLeases } from "../../db/queue/leases.ts";
import { readPriorityLevels, whichSubqueuesExist } from "../../db/queue/subqueues.ts";
import type { Queryable } from "../../db/session.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { countByFairKey } from "../../domain/lease.ts";
import { subqueueKey } from "../../domain/subqueue.ts";
import type { Scope } from "../insight/scope.ts";

/** The others in its group that a waiting delivery competes with. */
export interface Rivals {
  /** Leased deliveries with its fair key. They are counted only where the group limits them. */
  inFlight: number;
  /** Pending deliveries with a higher priority. */
  higher: number;
  /** Other fair keys that wait at its priority. */
  otherKeys: number;
}

/** Returns the rivals of any of these deliveries. It reads each group once, however many of them it has. */
export async function readRivals(
  view: Queryable,
  scope: Scope,
  deliveries: readonly Delivery[],
): Promise<(delivery: Delivery) => Rivals> {
  const groupsOf = (some: readonly Delivery[]): number[] => [...byGroup(some).keys()];
  const limited = deliveries.filter(
    ({ groupId, fairKey }) => fairKey !== "" && scope.groups.get(groupId)?.settings.maxInFlightPerFairKey != null,
  );
  const [levels, existing, leased] = await Promise.all([
    readPriorityLevels(view, groupsOf(deliveries)).then(byGroup),
    whichSubqueuesExist(view, deliveries).then((refs) => new Set(refs.map(subqueueKey))),
    Promise.all(groupsOf(limited).map(async (id) => [id, countByFairKey(await readGroupLeases(view, id))] as const)),
  ]);
  const inFlight = new Map(leased);
  return (delivery) => {
    const { groupId, priority, fairKey } = delivery;
    const rivals = { inFlight: inFlight.get(groupId)?.get(fairKey) ?? 0, higher: 0, otherKeys: 0 };
    for (const level of levels.get(groupId) ?? []) {
      if (level.priority > priority) rivals.higher += level.waiting;
      if (level.priority === priority) rivals.otherKeys = level.keys - Number(existing.has(subqueueKey(delivery)));
    }
    return rivals;
  };
}
