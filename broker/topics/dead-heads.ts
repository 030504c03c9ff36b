import { lockDeadHeads } from "../../db/queue/order-keys.ts";
import type { QueueContext } from "../engine/engine.ts";

const STEP = 500;

/** Lets order keys move on after their group has gone from `block` to `continue`. */
export async function releaseDeadHeads(queue: QueueContext, groupId: number): Promise<void> {
  for (let more = true; more; ) {
    more = await queue.engine.transact(async (t) => {
      await t.loadGroupsOf([{ groupId }]);
      if (t.group(groupId).settings.onOrderedDead === "block") return false;
      const heads = await lockDeadHeads(t.tx, groupId, STEP);
      // Any move decides anew whether a delivery holds its key.
      for (const head of heads) t.move(head, { ...head });
      return heads.length === STEP;
    });
  }
}
