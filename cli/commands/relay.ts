import type { Command } from "commander";
import mysql from "mysql2/promise";
import { GlassMQ, outboxTableSql, startRelay } from "../../client/index.ts";
import { durationMs } from "../arguments.ts";
import { type BrokerFlags, brokerCommand, connectionOptions } from "../broker-api.ts";
import { interruption, whenAborted } from "../interrupt.ts";
import { count, counted, print, report } from "../output.ts";

interface RelayFlags extends BrokerFlags {
  outboxUrl?: string;
  table?: string;
  poll?: number;
  createTable?: boolean;
  printSql?: boolean;
}

export function relayCommand(): Command {
  return brokerCommand("relay")
    .description("Publish the rows of an application's outbox table.")
    .option("--outbox-url <url>", "the application's database, as mysql://user:password@host/name (GLASSMQ_OUTBOX_URL)")
    .option("--table <name>", "the outbox table (default glassmq_outbox)")
    .option("--poll <duration>", "the pause when the outbox is empty (default 100ms)", durationMs)
    .option("--create-table", "create the table if it is missing")
    .option("--print-sql", "print the statement that creates the table, and do nothing else")
    .action(relay);
}

async function relay(flags: RelayFlags): Promise<void> {
  const { table } = flags;
  if (flags.printSql) return print(`${outboxTableSql({ table })};`);
  const url = (flags.outboxUrl ?? process.env.GLASSMQ_OUTBOX_URL ?? "").trim();
  if (!/^mysql:\/\/.+\/./.test(url) || !URL.canParse(url)) {
    throw new Error("Give the application's database as --outbox-url mysql://user:password@host/name.");
  }
  const { signal } = interruption();
  const publisher = new GlassMQ(connectionOptions(flags));
  // Without TLS, MySQL 8 takes a password only under its RSA key.
  const database = mysql.createPool({ uri: url, connectionLimit: 1, allowPublicKeyRetrieval: true });
  if (flags.createTable) await database.query(outboxTableSql({ table }));
  const running = await startRelay({ database, publisher, table, pollMs: flags.poll }).catch((error) => {
    const cure = error.code === "ER_NO_SUCH_TABLE" ? " Create it with --create-table, or see --print-sql." : "";
    throw new Error(`Cannot read the outbox: ${error.message || error.code}.${cure}`, { cause: error });
  });
  report(flags, { event: "started" }, "Relaying. Stop with Ctrl-C.");
  await whenAborted(signal);
  await running.stop();
  await Promise.all([publisher.close(), database.end()]);
  const { published, duplicates, actions, refused } = running.counts;
  const others = `${counted(duplicates, "duplicate")}, ${count(actions)} cancels and reschedules, ${count(refused)} set aside`;
  report(flags, { event: "stopped", ...running.counts }, `Published ${counted(published, "row")}; ${others}.`);
}
