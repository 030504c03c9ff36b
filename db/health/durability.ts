/** The server variables that start-up and the health page judge. */
export const VARIABLES = [
  "version",
  "read_only",
  "innodb_flush_log_at_trx_commit",
  "log_bin",
  "sync_binlog",
  "binlog_format",
  "max_allowed_packet",
  "max_connections",
  "rpl_semi_sync_master_enabled",
  "rpl_semi_sync_source_enabled",
  "group_replication_group_name",
  "group_replication_member_expel_timeout",
];

type Variables = Partial<Record<string, string>>;

/** MariaDB's 3 syncs at prepare as well as at commit. */
export function syncsEachCommit({ innodb_flush_log_at_trx_commit: flush }: Variables): boolean {
  return flush === "1" || flush === "3";
}

export function hasUnsyncedBinlog({ log_bin, sync_binlog }: Variables): boolean {
  return log_bin === "ON" && sync_binlog !== "1";
}

export const TOLERATED_SKEW_MS = 5000;
