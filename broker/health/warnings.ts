import type { Health, HealthWarning } from "../../contract/health.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { hasUnsyncedBinlog, syncsEachCommit, TOLERATED_SKEW_MS } from "../../db/health/durability.ts";

// While a transaction is open InnoDB keeps every row deleted since, and each pull has to step over them.
const LONG_TRANSACTION_MS = MINUTE_MS;
const LONG_HISTORY = 100_000;
const UPKEEP_BEHIND_MS = MINUTE_MS;

export function warningsOf(health: Omit<Health, "warnings">): HealthWarning[] {
  const { troubles, settings, oldestTransactions, historyLength, nodes, upkeep } = health;
  const warnings: HealthWarning[] = [];
  const warn = (kind: HealthWarning["kind"], subject: string | number, value: number): void => {
    warnings.push({ kind, subject: String(subject), value });
  };
  for (const { reason, topic, count, over } of troubles) if (!over) warn(reason, topic ?? "", count);
  const flush = "innodb_flush_log_at_trx_commit";
  if (!syncsEachCommit(settings)) warn("not_durable", flush, Number(settings[flush]));
  if (hasUnsyncedBinlog(settings)) warn("binlog_not_synced", "sync_binlog", Number(settings.sync_binlog));
  for (const { connectionId, openMs } of oldestTransactions ?? []) {
    if (openMs >= LONG_TRANSACTION_MS) warn("long_transaction", connectionId, openMs);
  }
  if (historyLength !== null && historyLength >= LONG_HISTORY) warn("long_history", "InnoDB", historyLength);
  for (const { host, pid, live, silentMs, clockSkewMs } of nodes) {
    if (!live) warn("silent_node", `${host} (${pid})`, silentMs);
    else if (Math.abs(clockSkewMs) > TOLERATED_SKEW_MS) warn("clock_skew", `${host} (${pid})`, clockSkewMs);
  }
  for (const { name, lagMs, lastError } of upkeep) {
    if (lastError) warn("upkeep_failing", name, lagMs);
    else if (lagMs >= UPKEEP_BEHIND_MS) warn("upkeep_behind", name, lagMs);
  }
  return warnings;
}
