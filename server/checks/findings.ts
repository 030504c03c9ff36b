import { LIMITS } from "../../contract/limits.ts";
import { hasUnsyncedBinlog, syncsEachCommit, TOLERATED_SKEW_MS } from "../../db/health/durability.ts";
import type { ServerFacts } from "../../db/hosts/facts.ts";
import type { Settings } from "../settings.ts";

/** One line about the database. A failure stops the start; it and a warning name the cure. */
export interface Finding {
  level: "ok" | "warning" | "failure";
  text: string;
}

export type CheckedSettings = Pick<Settings, "requireDurability" | "poolSize">;

type Facts = Pick<ServerFacts, "variables" | "clockSkewMs">;

/** What the facts of one server mean for a queue. */
export function judgeServer(label: string, facts: Facts, settings: CheckedSettings): Finding[] {
  return [version, durability, binlogFormat, capacity, clock].flatMap((check) => check(label, facts, settings));
}

/** The version decides nothing: what the queue needs of a server is tried. */
function version(label: string, { variables }: Facts): Finding[] {
  const flavour = variables.version?.includes("MariaDB") ? "MariaDB" : "MySQL";
  return [{ level: "ok", text: `${label} runs ${flavour} ${/^[\d.]*/.exec(variables.version ?? "")?.[0]}.` }];
}

function durability(label: string, { variables }: Facts, settings: CheckedSettings): Finding[] {
  const flush = variables.innodb_flush_log_at_trx_commit;
  if (!syncsEachCommit(variables)) {
    const text = `${label} has innodb_flush_log_at_trx_commit=${flush}, so a crash can lose confirmed messages. Set it to 1`;
    if (!settings.requireDurability) return [{ level: "warning", text: `${text}.` }];
    return [{ level: "failure", text: `${text}, or accept that with GLASSMQ_REQUIRE_DURABILITY=false.` }];
  }
  if (hasUnsyncedBinlog(variables)) {
    const text = `${label} has sync_binlog=${variables.sync_binlog}, so a power cut can lose confirmed messages. Set it to 1.`;
    return [{ level: "warning", text }];
  }
  return [{ level: "ok", text: `${label} writes each commit to disk before it confirms it.` }];
}

function binlogFormat(label: string, { variables }: Facts): Finding[] {
  if (variables.log_bin !== "ON" || variables.binlog_format !== "STATEMENT") return [];
  const text = `${label} has binlog_format=STATEMENT, which cannot record READ COMMITTED transactions. Set it to ROW.`;
  return [{ level: "failure", text }];
}

function capacity(label: string, { variables }: Facts, { poolSize }: CheckedSettings): Finding[] {
  const { max_allowed_packet: packet, max_connections: connections } = variables;
  const texts = [
    Number(packet) < LIMITS.requestBytes &&
      `${label} has max_allowed_packet=${packet}, so large messages will fail. Set it to 16M or more.`,
    Number(connections) <= poolSize &&
      `${label} has max_connections=${connections}, too few for this node. Raise it, or lower GLASSMQ_POOL_SIZE.`,
  ];
  return texts.filter((text) => text !== false).map((text) => ({ level: "warning", text }));
}

/** Only a warning: the database's clock alone decides what is due. */
function clock(label: string, { clockSkewMs }: Facts): Finding[] {
  if (Math.abs(clockSkewMs) <= TOLERATED_SKEW_MS) return [{ level: "ok", text: `The clock agrees with ${label}.` }];
  const gap = `${Math.round(Math.abs(clockSkewMs) / 1000)} s ${clockSkewMs > 0 ? "ahead of" : "behind"}`;
  const text = `This machine's clock is ${gap} that of ${label}, which decides what is due. Run NTP on both.`;
  return [{ level: "warning", text }];
}
