import { lockAlerts } from "../../db/alerts/state.ts";
import type { Transaction } from "../../db/session.ts";
import { type Actor, authorizeEverywhere } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";

/** Channels hear of every topic, so only an admin of all topics changes them or the rules. Changes take turns. */
export async function changeAlerts<Result>(
  ground: Ground,
  actor: Actor,
  work: (tx: Transaction, state: { defaultsMade: boolean }) => Promise<Result>,
): Promise<Result> {
  authorizeEverywhere(actor, "admin");
  return ground.db.transaction(async (tx) => work(tx, await lockAlerts(tx)));
}
