import type { DeliveryFilter } from "../../contract/filter.ts";
import type { Action } from "../../contract/states.ts";
import type { Actor } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { scanPage, scopeOfFilter } from "../search/scan/scan.ts";
import { appliesTest } from "./applies.ts";

/** An application may publish to a dead-letter queue too, so the newest message alone does not tell. */
const SAMPLE = 500;

/** Whether the filter names a queue whose dead letters are those that wait in it, as in a dead-letter queue. */
async function namesDeadLetterQueue(ground: Ground, actor: Actor, filter: DeliveryFilter): Promise<boolean> {
  if (filter.group === undefined || filter.deadReason) return false;
  const scope = await scopeOfFilter(ground, actor, filter);
  if (![...scope.groups.values()].some(({ queue }) => queue)) return false;
  return ground.db.snapshot(async (view) => {
    const dead = await scanPage(view, scope, { ...filter, state: "dead" }, { limit: 1 });
    if (dead.deliveries.length > 0 || dead.nextCursor !== null) return false;
    const { deliveries } = await scanPage(view, scope, { ...filter, state: "pending" }, { limit: SAMPLE });
    const applies = await appliesTest(view, "redrive", deliveries);
    return deliveries.some((delivery) => applies(delivery));
  });
}

/** Fills in what the action implies. */
export async function narrowFilter(
  ground: Ground,
  actor: Actor,
  action: Action,
  filter: DeliveryFilter,
): Promise<DeliveryFilter> {
  if (action === "restore") return { ...filter, archived: filter.archived ?? true };
  if (action !== "redrive" || filter.state) return filter;
  return { ...filter, state: (await namesDeadLetterQueue(ground, actor, filter)) ? "pending" : "dead" };
}
