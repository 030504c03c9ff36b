import { type Recount, recountGroup } from "../../broker/engine/recount.ts";
import { Problem } from "../../contract/problem.ts";
import { STATES } from "../../contract/states.ts";
import { deferAuditRow } from "../../db/access/audit-log.ts";
import { openConnections } from "../../db/connections.ts";
import { Database } from "../../db/database.ts";
import { readMigrationNames } from "../../db/health/server-state.ts";
import { parseDatabaseUrl } from "../../db/hosts/address.ts";
import { hasDatabase } from "../../db/hosts/facts.ts";
import { findUnknownMigration, MIGRATIONS } from "../../db/migrations/index.ts";
import { readGroups, readGroupsById } from "../../db/queue/catalog.ts";
import { readPulse } from "../../db/queue/nodes.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Finding } from "./findings.ts";
import { findPrimary } from "./survey-hosts.ts";

/** Compares every group's counts with its rows, one group at a time, while traffic may go on. It never migrates. */
export async function checkCounts(databaseUrl: string, repair: boolean): Promise<Finding[]> {
  const { hosts, database } = parseDatabaseUrl(databaseUrl);
  if (!(await hasDatabase(await findPrimary(hosts), database))) return [];
  const db = new Database(openConnections({ databaseUrl, poolSize: 2 }));
  try {
    const applied = await readMigrationNames(db);
    if (applied.length === 0) return [];
    if (findUnknownMigration(applied)) {
      return [{ level: "failure", text: "A newer GlassMQ has migrated this database. Upgrade this one." }];
    }
    if (applied.length < MIGRATIONS.length) {
      return [
        {
          level: "warning",
          text: "Counts were not checked: the next start of a node has to migrate the database first.",
        },
      ];
    }
    return await checkGroups(db, repair);
  } finally {
    await db.connections.close();
  }
}

async function checkGroups(db: Database, repair: boolean): Promise<Finding[]> {
  const groups = await readGroups(db);
  const findings: Finding[] = [];
  for (const group of groups) {
    const now = Math.floor((await readPulse(db, "")).now);
    const named = `the group "${group.name}" of "${group.topicName}"`;
    const recount = await recountGroup(db, group.id, repair, now).catch((error: unknown) =>
      error instanceof Problem && error.code === "overloaded" ? undefined : Promise.reject(error),
    );
    if (!recount) {
      findings.push({ level: "failure", text: `Another transaction has locked ${named}. End it, and run this again.` });
      continue;
    }
    // The rows of a group that was deleted meanwhile go without being counted.
    if (recount.agrees || !(await readGroupsById(db, [group.id]))[0]?.live) continue;
    if (repair) await auditRepair(db, group, recount, now);
    const about = `${named} (${describe(recount)})`;
    findings.push(
      repair
        ? { level: "ok", text: `Repaired the counts of ${about}.` }
        : { level: "failure", text: `The counts are wrong in ${about}. Run glassmq doctor --repair.` },
    );
  }
  const right = groups.length - findings.length;
  return [
    ...findings,
    { level: "ok", text: `Groups whose counts agree with their rows: ${right} of ${groups.length}.` },
  ];
}

function describe({ shown, actual, wrongSubqueues, headlessKeys }: Recount): string {
  const wrong = STATES.filter((state) => shown[state] !== actual[state]);
  return [
    ...wrong.map((state) => `${state}: ${shown[state]} counted, ${actual[state]} stored`),
    ...(wrongSubqueues > 0 ? [`priorities or fair keys with a wrong count: ${wrongSubqueues}`] : []),
    ...(headlessKeys.length > 0 ? [`order keys that wait for a deleted message: ${headlessKeys.length}`] : []),
  ].join("; ");
}

function auditRepair(db: Database, group: StoredGroup, { shown, actual }: Recount, at: number): Promise<void> {
  const entry = { at, actor: "glassmq:cli", action: "group.recount", topic: group.topicName, target: group.name };
  return db.transaction(async (tx) => deferAuditRow(tx, { ...entry, detail: { shown, actual } }));
}
