import type { LeasedDelivery } from "../../contract/consume.ts";
import { hasDeparted } from "../../db/xxl/departures.ts";
import { countHeld } from "../../db/xxl/instance-leases.ts";
import type { Actor } from "../access/actor.ts";
import type { CachedGroup } from "../engine/catalog/cache.ts";
import type { QueueContext } from "../engine/engine.ts";
import { ack, pull } from "../topics/consume.ts";
import { groupsOf, noteInstance, type Registration } from "./instances.ts";
import { xxlLeaseMs } from "./lease.ts";

/** This instance may pull nothing at all. */
export class NothingToPull extends Error {}

/** The groups that the instance may pull from; at least one. */
export async function pullableGroups(queue: QueueContext, actor: Actor, request: Registration): Promise<CachedGroup[]> {
  const { groups, refusals } = await groupsOf(queue, actor, request);
  if (groups.length === 0) throw new NothingToPull(refusals.join(" "));
  if (await hasDeparted(queue.db, request)) throw new NothingToPull("This instance has unregistered.");
  return groups;
}

/** Tops the instance up to `batchsize` deliveries on each topic. It never waits: the client gives a call 3 s. */
export async function pullAndLock(
  queue: QueueContext,
  actor: Actor,
  request: Registration & { batchsize: number },
  hasHungUp: () => boolean,
): Promise<LeasedDelivery[]> {
  const { appname, instanceUuid: consumer, batchsize } = request;
  const groups = await pullableGroups(queue, actor, request);
  const held = await countHeld(
    queue.db,
    groups.map(({ group }) => group.id),
    consumer,
  );
  const pulls = await Promise.allSettled(
    groups.map(async ({ group }) => {
      const max = batchsize - (held.get(group.id) ?? 0);
      const terms = { max, consumer, leaseMs: xxlLeaseMs(group.settings) };
      if (max > 0) return (await pull(queue, actor, { topic: group.topicName, group: appname }, terms)).deliveries;
      noteInstance(queue, group, request);
      return [];
    }),
  );
  // What one topic has leased must reach the client even if another topic failed.
  const batches = pulls.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  if (batches.length === 0) throw (pulls[0] as PromiseRejectedResult).reason;
  if (!hasHungUp()) return batches.flat();

  for (const batch of batches) {
    const releases = batch.map(({ receipt }) => ({ receipt, outcome: "release" as const }));
    if (batch[0]) await ack(queue, actor, { topic: batch[0].topic, group: appname }, releases);
  }
  return [];
}
