import { Problem } from "../../contract/problem.ts";
import { countConsumers } from "../../db/amqp/consumers.ts";
import { lockTopology } from "../../db/amqp/topology.ts";
import { readGroupsById } from "../../db/queue/catalog.ts";
import { type Idleness, markActive, readAbandonedGroupIds } from "../../db/queue/consumers.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { audit } from "../access/audit.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { backlogOf, markGroupsDeleted } from "./delete.ts";

/** Time for other nodes to report the pulls that they have seen. */
const PEER_REPORT_MS = 2000;

/** It does not wait for publishes, so a locked topic cannot hold the task up. A delivery that comes late is purged. */
async function expire(queue: QueueContext, group: StoredGroup, times: Idleness): Promise<void> {
  await queue.engine.catalog.revise({ id: group.topicId, name: group.topicName }, async (tx) => {
    await lockTopology(tx, group.topicId);
    if ((await readAbandonedGroupIds(tx, times, group.id)).length === 0) return;
    if ((await countConsumers(tx, group.id)) > 0) return markActive(tx, group.id, queue.clock.now());
    await markGroupsDeleted(tx, group.topicId, [group], queue.clock.now());
    const lost = backlogOf((await readCounts(tx, [group.id])).get(group.id) ?? zeroCounts());
    // Groups that live for minutes come and go all day, and would fill the log.
    if (lost.unfinished + lost.dead === 0 || group.queue?.autoDelete || group.queue?.owner) return;
    const detail = { expiresAfterMs: group.settings.expiresAfterMs, ...lost };
    audit(
      queue,
      tx,
      { name: "glassmq" },
      { action: "group.expire", topic: group.topicName, target: group.name, detail },
    );
  });
}

/** Saves who has been pulling, and deletes the groups with `expiresAfterMs` that nobody has. */
export function consumersTask(queue: QueueContext): UpkeepTask {
  const { db, clock, presence, engine } = queue;
  // Nobody can pull while the nodes or the database are down.
  let outageAt: number | undefined;
  async function expireAbandoned(): Promise<boolean> {
    const resumedAt = outageAt ?? presence.startedAt ?? clock.now();
    const times = { at: clock.now() - (presence.hasPeers ? PEER_REPORT_MS : 0), resumedAt };
    await engine.consumerLog.save();
    const ids = await readAbandonedGroupIds(db, times);
    for (const group of ids.length > 0 ? await readGroupsById(db, ids) : []) await expire(queue, group, times);
    return false;
  }
  function noteOutage(error: unknown): never {
    if (error instanceof Problem && error.code === "database_unavailable") outageAt = clock.now();
    throw error;
  }
  return { name: "consumers", everyMs: 500, step: () => expireAbandoned().catch(noteOutage) };
}
