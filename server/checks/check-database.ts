import { isRestoreUnfinished } from "../../db/backup/restore-marker.ts";
import { findLackingAbilities } from "../../db/hosts/abilities.ts";
import { type DatabaseHost, parseDatabaseUrl } from "../../db/hosts/address.ts";
import { createDatabase, hasDatabase } from "../../db/hosts/facts.ts";
import { explainConnectionFault } from "./connection-fault.ts";
import { type CheckedSettings, type Finding, judgeServer } from "./findings.ts";
import { judgeReplication } from "./replication.ts";
import { surveyHosts } from "./survey-hosts.ts";

/** Checks every host of the URL. With `create`, also creates the database on the writable one if all is well. */
export async function checkDatabase(url: string, settings: CheckedSettings, create: boolean): Promise<Finding[]> {
  const { hosts, database } = parseDatabaseUrl(url);
  const { reached, primary, findings } = await surveyHosts(hosts);
  findings.unshift(...reached.flatMap(({ host, facts }) => judgeServer(host.label, facts, settings)));
  if (database.endsWith("/")) {
    const text = `The database URL ends in a slash, so the database is called "${database}". Remove the slash, unless that database holds your messages.`;
    findings.push({ level: "warning", text });
  }
  if (primary === undefined) return findings;
  findings.push(...judgeReplication(primary.host.label, primary.facts, hosts.length));
  if (findings.some(({ level }) => level === "failure")) return findings;
  try {
    return [...findings, await tryDatabase(primary.host, database, create)];
  } catch (error) {
    return [...findings, { level: "failure", text: explainConnectionFault(primary.host, error) }];
  }
}

async function tryDatabase(host: DatabaseHost, database: string, create: boolean): Promise<Finding> {
  if (!(await hasDatabase(host, database))) {
    if (!create) {
      return {
        level: "ok",
        text: `The first start will create the database ${database}, and try the queue's SQL in it.`,
      };
    }
    await createDatabase(host, database);
  }
  if (await isRestoreUnfinished(host, database)) {
    const text = `A restore into the database ${database} has not finished. Wait for it, or run glassmq restore again.`;
    return { level: "failure", text };
  }
  const lacking = await findLackingAbilities(host, database).catch(unknownIfFull);
  if (lacking === undefined) {
    return {
      level: "warning",
      text: `The database at ${host.label} is out of space. Give its disk or its files room.`,
    };
  }
  if (lacking.length > 0) {
    const text = `${host.label} lacks what the queue needs: ${lacking.join(", ")}. Use MySQL 8.0+ or MariaDB 10.6+, with no proxy that rewrites SQL or shares connections.`;
    return { level: "failure", text };
  }
  return { level: "ok", text: `The database ${database} at ${host.label} takes writes, and runs the queue's SQL.` };
}

/** A node must be able to start on a full database, so that the console can show it and retention can make room. */
function unknownIfFull(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ER_RECORD_FILE_FULL" && error.code !== "ER_DISK_FULL") throw error;
}
