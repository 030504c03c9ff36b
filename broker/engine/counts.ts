import type { Database } from "../../db/database.ts";
import { foldLedger } from "../../db/queue/fold-ledger.ts";
import { ledgerHasEntries } from "../../db/queue/ledger.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";

export const LEDGER_TASK = "ledger";

const ENTRIES_PER_STEP = 2000;

/** Keeps the ledger short. Counts are exact whether or not it runs. */
export function ledgerTask(db: Database): UpkeepTask {
  async function step(): Promise<boolean> {
    if (!(await ledgerHasEntries(db))) return false;
    return (await db.transaction((tx) => foldLedger(tx, ENTRIES_PER_STEP))) === ENTRIES_PER_STEP;
  }
  return { name: LEDGER_TASK, everyMs: 500, step };
}
