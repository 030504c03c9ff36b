import type { Counts } from "../../contract/groups.ts";
import { STATES } from "../../contract/states.ts";
import type { Database } from "../../db/database.ts";
import { appendToLedger, readCounts } from "../../db/queue/ledger.ts";
import type { OrderKeyRow } from "../../db/queue/order-keys.ts";
import { countRows, findSubqueueErrors, lockRepairs } from "../../db/queue/recount.ts";
import { writeSubqueues } from "../../db/queue/subqueues.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { turnOnArrival } from "./deliveries/subqueue-changes.ts";
import { findHeadlessKeys, repairHeadlessKeys } from "./headless-keys.ts";

export interface Recount {
  /** What the API said, and what the rows held, at one and the same moment. */
  shown: Counts;
  actual: Counts;
  /** How many priorities and fair keys had a wrong number of waiting deliveries. */
  wrongSubqueues: number;
  /** The order keys that wait for a delivery that does not exist. */
  headlessKeys: OrderKeyRow[];
  agrees: boolean;
}

/**
 * Checks a group's counts against its rows. Both are read in one snapshot, so traffic may go on. A repair adds the
 * difference, which stays right whatever has been counted since.
 *
 * The snapshot must begin after the lock is held, so it takes a second connection. That cannot drain the pool, because
 * `glassmq doctor` has a pool of two to itself and checks one group at a time.
 */
export async function recountGroup(db: Database, groupId: number, repair: boolean, now: number): Promise<Recount> {
  const recount = await db.transaction(async (tx) => {
    // Two repairs at once would each add the same difference.
    if (repair) await lockRepairs(tx, groupId);
    const [counts, actual, errors, headlessKeys] = await db.snapshot((view) =>
      Promise.all([
        readCounts(view, [groupId]),
        countRows(view, groupId),
        findSubqueueErrors(view, groupId),
        findHeadlessKeys(view, groupId),
      ]),
    );
    const shown = counts.get(groupId) ?? zeroCounts();
    const difference = zeroCounts();
    for (const state of STATES) difference[state] = actual[state] - shown[state];
    const agrees = errors.length === 0 && STATES.every((state) => difference[state] === 0);
    if (repair && !agrees) {
      appendToLedger(tx, [{ groupId, at: now, counts: difference, activity: null }]);
      writeSubqueues(
        tx,
        errors.map((error) => ({ ...error, turn: turnOnArrival(now, 0), served: false })),
      );
    }
    return { shown, actual, wrongSubqueues: errors.length, headlessKeys, agrees: agrees && headlessKeys.length === 0 };
  });
  if (repair) await repairHeadlessKeys(db, recount.headlessKeys, now);
  return recount;
}
