import { DAY_MS, HOUR_MS, SECOND_MS } from "../../contract/limits.ts";
import { readHeld } from "../../db/xxl/instance-leases.ts";
import {
  deleteInstancesSeenBefore,
  type InstanceRow,
  markReleased,
  readInstancesToRelease,
} from "../../db/xxl/instances.ts";
import type { Actor } from "../access/actor.ts";
import { receiptOf } from "../engine/deliveries/receipt.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { ack } from "../topics/consume.ts";

const STEP_ROWS = 100;
const BROKER: Actor = { name: "glassmq", rights: ["consume"], topics: null, seesBodies: false };

/** The instance stopped cleanly, so what it did not answer for uses up no retry. */
async function releaseHeld(queue: QueueContext, departed: InstanceRow): Promise<void> {
  const { topic, appname, instance } = departed;
  const group = (await queue.engine.catalog.reload(topic))?.groups.get(appname);
  const held = group ? await readHeld(queue.db, [group.id], [instance]) : [];
  const releases = held.map((delivery) => ({ receipt: receiptOf(delivery), outcome: "release" as const }));
  if (releases.length > 0) await ack(queue, BROKER, { topic, group: appname }, releases);
  await markReleased(queue.db, departed);
}

export function xxlTasks(queue: QueueContext): UpkeepTask[] {
  const { db, clock } = queue;
  async function releaseDeparted(): Promise<boolean> {
    const departed = await readInstancesToRelease(db, clock.now(), STEP_ROWS);
    await Promise.all(departed.map((instance) => releaseHeld(queue, instance)));
    return departed.length === STEP_ROWS;
  }
  async function forgetInstances(): Promise<boolean> {
    return (await deleteInstancesSeenBefore(db, clock.now() - DAY_MS, STEP_ROWS)) === STEP_ROWS;
  }
  return [
    { name: "xxl-departures", everyMs: 3 * SECOND_MS, step: releaseDeparted },
    { name: "xxl-retention", everyMs: HOUR_MS, step: forgetInstances },
  ];
}
