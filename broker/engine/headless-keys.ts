import { chunked } from "../../contract/lists.ts";
import type { Database } from "../../db/database.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { type OrderKeyRow, readOrderKeysAfter } from "../../db/queue/order-keys.ts";
import type { Queryable } from "../../db/session.ts";
import { Clock } from "../ground/clock.ts";
import { Transition, type TransitionParts } from "./deliveries/transition.ts";

const STEP = 500;

/** The order keys whose head was deleted by hand, and which so hold their messages for good. Call it in a snapshot. */
export async function findHeadlessKeys(view: Queryable, groupId: number): Promise<OrderKeyRow[]> {
  const headless: OrderKeyRow[] = [];
  for (let after: string | undefined = ""; after !== undefined; ) {
    const keys = await readOrderKeysAfter(view, groupId, after, STEP);
    const heads = await readDeliveries(
      view,
      keys.map(({ headId }) => ({ groupId, messageId: headId ?? 0 })),
    );
    const found = new Set(heads.map(({ messageId }) => messageId));
    headless.push(...keys.filter(({ headId }) => !found.has(headId ?? 0)));
    after = keys[STEP - 1]?.orderKey;
  }
  return headless;
}

/** Makes the next delivery of each key its head. It needs no running node. */
export async function repairHeadlessKeys(db: Database, keys: readonly OrderKeyRow[], now: number): Promise<void> {
  const clock = new Clock();
  clock.observe(now);
  const parts: TransitionParts = {
    clock,
    demand: { of: () => 0, isBusy: () => false, mayBeElsewhere: () => true },
    describeFailure: () => {
      throw new Error("A repair ends no attempt");
    },
  };
  for (const some of chunked(keys, STEP)) {
    await db.transaction(async (tx) => {
      const t = new Transition(tx, parts, false);
      await t.orderKeys.dropHeads(some);
      do await t.writeMoves();
      while (t.moves.length > 0);
      await t.finish();
    });
  }
}
