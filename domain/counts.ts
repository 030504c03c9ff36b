import type { Counts } from "../contract/groups.ts";
import type { Activity } from "./activity.ts";

/**
 * A transaction appends its changes to the counts rather than updating them, so that none waits for another.
 * Upkeep folds the ledger into `group_counts` and the charts.
 */
export interface LedgerEntry {
  groupId: number;
  at: number;
  counts: Counts;
  activity: Activity | null;
}

export function zeroCounts(): Counts {
  return { scheduled: 0, pending: 0, processing: 0, retrying: 0, succeeded: 0, dead: 0, cancelled: 0 };
}
