import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "../../../contract/limits.ts";
import { deleteAmqpNode, giveUpNode, readConsumerNames, readNodeIdsStartingWith } from "../../../db/amqp/nodes.ts";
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

/**
 * For a node that has found this address free and is about to listen there, so whoever did before has crashed. Its
 * clients would find their own queues taken, and what was published to the exclusive ones would be deleted with them.
 */
export async function clearUpAfterCrash(queues: Queues, address: string): Promise<void> {
  const { db, clock, registration } = queues;
  const ids = await readNodeIdsStartingWith(db, registration.markWith(address));
  if (ids.length === 0) return;
  // Two containers can be given one host name, so those nodes must also stay silent.
  const silentSince = clock.now();
  await sleep(SIGN_OF_LIFE_MS);
  for (const id of ids) await clearUpAfter(queues, id, silentSince);
}
