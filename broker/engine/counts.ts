import type { Database } from "../../db/database.ts";
import { isLockRefused } from "../../db/errors.ts";
import { foldLedger, readBlockedGroups, stillBlocked } from "../../db/queue/fold-ledger.ts";
import { ledgerHasEntries } from "../../db/queue/ledger.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";

export const LEDGER_TASK = "ledger";

const ENTRIES_PER_STEP = 2000;

/** Keeps the ledger short. Counts are exact whether or not it runs. */
export function ledgerTask(db: Database): UpkeepTask {
  /** Groups whose counts stayed locked. They are passed over, or they would hold up the charts and alerts of all. */
  let blocked: number[] = [];
  async function step(): Promise<boolean> {
    if (!(await ledgerHasEntries(db))) return false;
    try {
      const folded = await db.transaction(async (tx) => {
        blocked = await stillBlocked(tx, blocked);
        return foldLedger(tx, ENTRIES_PER_STEP, blocked);
      }, false);
      return folded === ENTRIES_PER_STEP;
    } catch (error) {
      if (!isLockRefused(error)) throw error;
      const known = blocked.length;
      blocked = await db.transaction(readBlockedGroups);
      if (blocked.length <= known) throw error;
      return true;
    }
  }
  return { name: LEDGER_TASK, everyMs: 500, step };
}
