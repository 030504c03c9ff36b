import { type Action, actionApplies, isWaiting, type State } from "../../contract/states.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import type { Queryable } from "../../db/session.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { findReturns } from "../engine/deliveries/returns.ts";

/** `namedState` is the state that the caller asked for, if any. */
type AppliesTest = (delivery: Delivery, namedState?: State | null) => boolean;

/** Tells which of these deliveries an action applies to. A redrive also takes what waits in a dead-letter queue. */
export async function appliesTest(
  db: Queryable,
  action: Action,
  deliveries: readonly Delivery[],
): Promise<AppliesTest> {
  const waiting = action === "redrive" ? deliveries.filter(({ state }) => isWaiting(state)) : [];
  const messages = await readMessageHeads(
    db,
    waiting.map(({ messageId }) => messageId),
  );
  const returns = await findReturns(db, waiting, messages);
  return (delivery, namedState) => {
    const { state, archivedAt } = delivery;
    if (returns.has(delivery)) return (namedState ?? state) === state;
    return actionApplies(action, { state, archived: archivedAt !== null }, namedState);
  };
}
