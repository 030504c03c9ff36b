import { recordOutcomes } from "../../../db/operations/record-outcomes.ts";
import { appendHistory, deleteHistory } from "../../../db/queue/history.ts";
import { writeLeases } from "../../../db/queue/leases.ts";
import { appendToLedger } from "../../../db/queue/ledger.ts";
import { releaseMessages } from "../../../db/queue/messages.ts";
import { writeMoves } from "../../../db/queue/write-moves.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { Broker } from "../../broker.ts";
import { knownLeasesOf } from "../../consume/known-leases.ts";
import { recentMessagesOf } from "../../publish/recent.ts";
import { forwardDead } from "./dead-letter.ts";
import { advanceLines, takePlaces } from "./order.ts";
import { trimOverflow } from "./overflow.ts";
import { Transition } from "./transition.ts";
import { WakeUps } from "./wake-ups.ts";

/** Writes the moves, and those that they cause in turn: forwarded copies, next heads, overflow. */
async function settle(t: Transition): Promise<void> {
  const { tx } = t;
  const wakeUps = new WakeUps();
  const deleted: Delivery[] = [];
  while (t.moves.length > 0) {
    if (t.deaths.length > 0) await forwardDead(t, t.deaths.splice(0));
    const moves = t.moves.splice(0);
    const lines = await takePlaces(t, moves);
    // A claim locks a whole run, which would hide it from other nodes' claims.
    writeMoves(tx, moves, !t.broker.presence.hasPeers);
    for (const move of moves) {
      t.tally.countMove(move);
      wakeUps.note(move);
      if (move.before && !move.after) deleted.push(move.before);
    }
    await advanceLines(t, lines);
    // It reads rows, so it must wait until no move is unwritten.
    if (t.moves.length === 0 && t.overflowing.size > 0) await trimOverflow(t);
  }
  writeLeases(tx, t.changedLeases);
  appendHistory(tx, t.history);
  if (t.outcomes.length > 0) await recordOutcomes(tx, t.outcomes);
  if (deleted.length > 0) {
    deleteHistory(
      tx,
      deleted.filter(({ events }) => events > 0),
    );
    await releaseMessages(
      tx,
      deleted.map(({ messageId }) => messageId),
    );
  }
  appendToLedger(tx, t.tally.entries(t.now));
  t.afterCommit(() => {
    recentMessagesOf(t.broker).keep(t.newMessages.values());
    knownLeasesOf(t.broker).keep(t.changedLeases);
    wakeUps.send(t.broker);
  });
}

/** Runs `work` in a transaction that changes deliveries. As in any transaction, it may run more than once. */
export async function transact<Result>(broker: Broker, work: (t: Transition) => Promise<Result>): Promise<Result> {
  const { result, committed } = await broker.db.transaction(async (tx) => {
    const t = new Transition(broker, tx);
    const value = await work(t);
    await settle(t);
    return { result: value, committed: t.committed };
  });
  for (const effect of committed) effect();
  return result;
}
