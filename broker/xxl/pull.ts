import type { LeasedDelivery } from "../../contract/consume.ts";
import type { Actor } from "../access/actor.ts";
import type { QueueContext } from "../engine/engine.ts";
import { ack, pull } from "../topics/consume.ts";
import { pullableGroups, type Registration } from "./instances.ts";
import { xxlLeaseMs } from "./lease.ts";

/**
 * Leases up to `batchsize` deliveries on each topic. It never waits: the client gives a call 3 s.
 * The client names only the topics for which it has room, so the leases that stand in its name do not count. They may
 * be those of an answer that never reached it.
 */
export async function pullAndLock(
  queue: QueueContext,
  actor: Actor,
  request: Registration & { batchsize: number },
  hasHungUp: () => boolean,
): Promise<LeasedDelivery[]> {
  const { appname, instanceUuid: consumer, batchsize: max } = request;
  const groups = await pullableGroups(queue, actor, request);
  const pulls = await Promise.allSettled(
    groups.map(({ topicName, settings }) =>
      pull(queue, actor, { topic: topicName, group: appname }, { max, consumer, leaseMs: xxlLeaseMs(settings) }),
    ),
  );
  // What one topic has leased must reach the client even if another topic failed.
  const batches = pulls.flatMap((result) => (result.status === "fulfilled" ? [result.value.deliveries] : []));
  if (batches.length === 0) throw (pulls[0] as PromiseRejectedResult).reason;
  if (!hasHungUp()) return batches.flat();

  for (const batch of batches) {
    const releases = batch.map(({ receipt }) => ({ receipt, outcome: "release" as const }));
    if (batch[0]) await ack(queue, actor, { topic: batch[0].topic, group: appname }, releases);
  }
  return [];
}
