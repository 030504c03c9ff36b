import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "../../../contract/limits.ts";
import { deleteAmqpNode, giveUpNode, readAmqpNodesOn, readConsumerNames } from "../../../db/amqp/nodes.ts";
import { endLeasesOf } from "../../../db/queue/leases.ts";
import { endHoldings } from "./holdings.ts";
import type { Queues } from "./queues.ts";

/** A node that runs writes its row within this time. */
const SIGN_OF_LIFE_MS = 2 * SECOND_MS;

/** Frees a node's exclusive queues, its consumers and what those held, unless it has been seen since. */
export async function clearUpAfter(queues: Queues, nodeId: string, silentSince: number): Promise<void> {
  const { db, clock, upkeep } = queues;
  if (!(await giveUpNode(db, nodeId, silentSince))) return;
  await endLeasesOf(db, await readConsumerNames(db, nodeId), clock.now());
  // Before a successor of a single active consumer starts.
  await upkeep.catchUp("timers");
  await endHoldings(queues, { nodeId });
  await deleteAmqpNode(db, nodeId);
}

/** In a container, each start has the same process id. */
function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return pid === process.pid;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/**
 * For a node that starts after a crash, before its clients come back. They would find their own queues taken, and what
 * was published to the exclusive ones would be deleted with them.
 */
export async function clearUpAfterCrash(queues: Queues): Promise<void> {
  const crashed = (await readAmqpNodesOn(queues.db, hostname())).filter(({ pid }) => hasEnded(pid));
  if (crashed.length === 0) return;
  // Containers can share a host name without seeing each other's processes, so the nodes must also stay silent.
  const silentSince = queues.clock.now();
  await sleep(SIGN_OF_LIFE_MS);
  for (const { id } of crashed) await clearUpAfter(queues, id, silentSince);
}
