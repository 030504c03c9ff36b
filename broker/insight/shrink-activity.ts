import { byGroup, chunked, sumBy } from "../../contract/lists.ts";
import type { Database } from "../../db/database.ts";
import { appendActivity, hasMoreActivityThan, takeActivity, tryLockInsight } from "../../db/insight/activity.ts";
import type { ActivityEntry, CauseCounts } from "../../domain/activity.ts";

const MOST_ACTIVITY_ROWS = 100_000;
const ENTRIES_AT_ONCE = 10_000;
const CAUSES_IN_AN_ENTRY = 1000;

/** Keeps what later figures are worked out from: the changes in the backlog, and in each cause's dead letters. */
function merged(groupId: number, entries: readonly ActivityEntry[]): ActivityEntry[] {
  const causes = new Map<string, CauseCounts>();
  for (const { activity } of entries) {
    for (const [fingerprint, counts] of Object.entries(activity.errors ?? {})) {
      const known = causes.get(fingerprint);
      causes.set(fingerprint, {
        ...counts,
        ...known,
        failures: 0,
        firstFailures: 0,
        died: 0,
        dead: counts.dead + (known?.dead ?? 0),
      });
    }
  }
  const at = Math.max(...entries.map((entry) => entry.at));
  const dueGrowth = sumBy(entries, ({ activity }) => activity.dueGrowth ?? 0);
  const withDead = [...causes].filter(([, { dead }]) => dead !== 0);
  const [first = [], ...rest] = chunked(withDead, CAUSES_IN_AN_ENTRY);
  return [
    {
      groupId,
      at,
      growth: sumBy(entries, ({ growth }) => growth),
      activity: { dueGrowth, errors: Object.fromEntries(first) },
    },
    ...rest.map((some) => ({ groupId, at, growth: 0, activity: { errors: Object.fromEntries(some) } })),
  ];
}

/**
 * While the charts cannot be written, activity piles up. Past a limit the oldest entries of each group become one,
 * and the charts will have a gap there. Resolves to true if there may be more to do.
 */
export async function shrinkActivity(db: Database, mostRows = MOST_ACTIVITY_ROWS): Promise<boolean> {
  if (!(await hasMoreActivityThan(db, mostRows))) return false;
  return db.transaction(async (tx) => {
    if (!(await tryLockInsight(tx))) return false;
    const { entries, more } = await takeActivity(tx, ENTRIES_AT_ONCE);
    const kept = [...byGroup(entries)].flatMap(([groupId, some]) => merged(groupId, some));
    appendActivity(tx, kept);
    return more && kept.length < entries.length;
  });
}
