import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { readSilentNodeIds } from "../../db/amqp/nodes.ts";
import { deleteEmptyPartition, readQueuePartitions } from "../../db/amqp/stream-queues.ts";
import { pruneDeletedEntries, readEntries } from "../../db/amqp/topology.ts";
import { trimPartition } from "../../db/retention/trim-partition.ts";
import { DELETED_ENTRY_KEPT_MS } from "../engine/exchanges/topology.ts";
import { NODE_SILENCE_MS } from "../ground/presence.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { clearUpAfter } from "./node/lost-nodes.ts";
import type { Queues } from "./node/queues.ts";

const ROWS_PER_STEP = 500;

const task = (name: string, everyMs: number, work: () => Promise<unknown>): UpkeepTask => ({
  name,
  everyMs,
  step: async () => (await work()) === true,
});

/** Clears up after nodes that have fallen silent. */
function lostNodesTask(queues: Queues): UpkeepTask {
  const { db, clock, registration } = queues;
  // After an outage of the database every node looks silent, so each first waits as long as the others may be.
  let inTouchSince: number | undefined;
  let lastStepAt = Number.NEGATIVE_INFINITY;
  return task("amqp-nodes", SECOND_MS, async () => {
    const silentSince = clock.now() - NODE_SILENCE_MS;
    const ids = await readSilentNodeIds(db, silentSince);
    if (performance.now() - lastStepAt > NODE_SILENCE_MS / 2) inTouchSince = clock.now();
    lastStepAt = performance.now();
    if ((inTouchSince ?? 0) > silentSince) return;
    for (const nodeId of ids) {
      if (nodeId !== registration.id) await clearUpAfter(queues, nodeId, silentSince);
      lastStepAt = performance.now();
    }
  });
}

/** Drops what stream queues need not keep, and all that deleted ones have left. Resolves to whether there is more. */
async function trimStreams({ db, clock }: Queues): Promise<boolean> {
  const partitions = await readQueuePartitions(db);
  let more = false;
  for (const topicId of new Set(partitions.map((ref) => ref.topicId))) {
    const streams = new Map(
      (await readEntries(db, -topicId, "stream")).map((stream) => [stream.partition, stream.rules]),
    );
    for (const ref of partitions.filter((one) => one.topicId === topicId)) {
      const rules = streams.get(ref.partition);
      if (rules && rules.maxAgeMs === null && rules.maxBytes === null) continue;
      const cutoff = rules ? clock.now() - (rules.maxAgeMs ?? Number.POSITIVE_INFINITY) : Number.POSITIVE_INFINITY;
      const trim = { ...ref, cutoff, maxBytes: rules?.maxBytes ?? Number.POSITIVE_INFINITY };
      more = (await db.transaction((tx) => trimPartition(tx, trim, ROWS_PER_STEP))) === ROWS_PER_STEP || more;
      if (!rules) await deleteEmptyPartition(db, ref);
    }
  }
  return more;
}

export function queueTasks(queues: Queues): UpkeepTask[] {
  const { db, clock, connections, consumers, leases, drops } = queues;
  return [
    task("amqp-connections", 250, () => connections.follow().then(() => consumers.activateOldest())),
    task("amqp-leases", SECOND_MS, () => leases.renew()),
    task("amqp-figures", 2 * SECOND_MS, async () => {
      consumers.noteAll();
      await Promise.all([connections.save(), drops.save()]);
    }),
    lostNodesTask(queues),
    task("amqp-streams", 5 * SECOND_MS, () => trimStreams(queues)),
    task("amqp-topology", MINUTE_MS, () => pruneDeletedEntries(db, clock.now() - DELETED_ENTRY_KEPT_MS, ROWS_PER_STEP)),
  ];
}
