import { lockDeadHeads } from "../../../db/queue/order-keys.ts";
import type { Broker } from "../../broker.ts";
import { transact } from "./transact.ts";

const STEP = 500;

/** Lets order keys move on after their group has gone from `block` to `continue`. */
export async function releaseDeadHeads(broker: Broker, groupId: number): Promise<void> {
  for (let more = true; more; ) {
    more = await transact(broker, async (t) => {
      await t.loadGroupsOf([{ groupId }]);
      if (t.group(groupId).settings.onOrderedDead === "block") return false;
      const heads = await lockDeadHeads(t.tx, groupId, STEP);
      // Any move weighs anew whether a delivery belongs in its line.
      for (const head of heads) t.move(head, { ...head });
      return heads.length === STEP;
    });
  }
}
