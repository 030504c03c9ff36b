import { runs } from "./0007-runs.ts";
import { addColumn, addIndex, alterTable, createTable, type Migration } from "./migration.ts";

const time = (column: string): string => `TIMESTAMPADD(MICROSECOND, ${column} * 1000, TIMESTAMP '1970-01-01 00:00:00')`;

const viewBranch = (state: string, attempts: string, from: string): string =>
  `SELECT m.id, CONVERT(g.topic_name USING utf8mb4), CONVERT(g.name USING utf8mb4),
    CONVERT('${state}' USING utf8mb4) COLLATE utf8mb4_bin, 0, ${attempts}, CONVERT(NULL USING utf8mb4) COLLATE utf8mb4_bin,
    m.message_key, ${time("m.published_at")}, ${time("d.due_at")}, COALESCE(m.large_body, m.body)
  FROM ${from} JOIN topic_groups g ON g.id = d.group_id AND g.live = 1`;

// The condition on last_id adds nothing, but lets a filter on the message's id find its run by index.
const SUCCEEDED_RUNS = `succeeded_runs d JOIN run_offsets o ON o.n <= d.last_id - d.first_id
  JOIN messages m ON m.id = d.first_id + o.n AND d.last_id BETWEEN m.id AND m.id + 249`;

const withDefaults = (table: string, columns: string[]): string =>
  `ALTER TABLE ${table} ${columns.map((column) => `ALTER COLUMN ${column} SET DEFAULT 0`).join(", ")}`;

const HISTORY_COUNTS = ["attempts", "turns", "events", "generation"];

export const engine: Migration = {
  name: "0008-engine",
  steps: [
    createTable(
      "activity",
      "id BIGINT AUTO_INCREMENT PRIMARY KEY, group_id INT NOT NULL, at BIGINT NOT NULL, growth BIGINT NOT NULL, activity MEDIUMTEXT",
    ),
    createTable("topic_revisions", "topic_id INT PRIMARY KEY, revision BIGINT NOT NULL"),
    createTable(
      "succeeded_runs",
      `group_id INT NOT NULL, last_id BIGINT NOT NULL, first_id BIGINT NOT NULL, due_at BIGINT NOT NULL,
      leased_at BIGINT NOT NULL, changed_at BIGINT NOT NULL, lease_id VARBINARY(14), consumer VARBINARY(255),
      version VARBINARY(255), PRIMARY KEY (group_id, last_id), KEY by_last (last_id)`,
    ),
    createTable("run_offsets", "n SMALLINT PRIMARY KEY"),
    `INSERT IGNORE INTO run_offsets VALUES ${Array.from({ length: 250 }, (_, n) => `(${n})`).join(",")}`,
    createTable(
      "prioritized",
      `group_id INT NOT NULL, message_id BIGINT NOT NULL, queue_priority SMALLINT NOT NULL,
      priority SMALLINT NOT NULL DEFAULT 0, fair_key VARBINARY(255) NOT NULL DEFAULT '',
      due_at BIGINT NOT NULL, changed_at BIGINT NOT NULL, expires_at BIGINT, weight INT NOT NULL DEFAULT 0, max_retries INT,
      attempts INT NOT NULL DEFAULT 0, failures INT NOT NULL DEFAULT 0, lost_leases INT NOT NULL DEFAULT 0,
      turns INT NOT NULL DEFAULT 0, events INT NOT NULL DEFAULT 0, generation INT NOT NULL DEFAULT 0,
      order_key VARBINARY(255), order_seq BIGINT, watched BOOLEAN NOT NULL DEFAULT 0, fingerprint VARBINARY(32),
      lease_id VARBINARY(14), leased_at BIGINT, attempted_at BIGINT, consumer VARBINARY(255), version VARBINARY(255),
      PRIMARY KEY (group_id, message_id), KEY by_subqueue (group_id, queue_priority, fair_key, message_id),
      KEY by_expiry (expires_at)`,
    ),
    createTable(
      "subqueues",
      `group_id INT NOT NULL, fair_key VARBINARY(255) NOT NULL, priority_rank SMALLINT NOT NULL, waiting BIGINT NOT NULL,
      turn BIGINT NOT NULL, served BOOLEAN NOT NULL, PRIMARY KEY (group_id, fair_key, priority_rank),
      KEY by_turn (group_id, priority_rank, turn)`,
    ),
    createTable(
      "outputs",
      `message_id BIGINT NOT NULL, group_id INT NOT NULL, kind ENUM('result','progress') NOT NULL, json MEDIUMTEXT NOT NULL,
      PRIMARY KEY (message_id, group_id, kind)`,
    ),
    addColumn("messages", "publisher_id", "BIGINT"),
    addColumn("fresh", "order_key", "VARBINARY(255)"),
    addColumn("leases", "lost_with", "TINYINT NOT NULL DEFAULT 0"),
    alterTable(
      "detours",
      `ADD COLUMN priority SMALLINT NOT NULL DEFAULT 0, ADD COLUMN fair_key VARBINARY(255) NOT NULL DEFAULT '',
      ADD COLUMN lost_leases INT NOT NULL DEFAULT 0`,
      "priority",
    ),
    withDefaults("detours", [...HISTORY_COUNTS, "failures", "blocked", "watched"]),
    withDefaults("archive", HISTORY_COUNTS),
    alterTable("group_gates", "ADD COLUMN plain_turn BIGINT NOT NULL DEFAULT 0, ADD COLUMN breaker TEXT", "breaker"),
    alterTable(
      "topic_groups",
      "ADD COLUMN revision BIGINT NOT NULL DEFAULT 0, ADD COLUMN paused_until BIGINT, ADD COLUMN breaker_opened_at BIGINT",
      "revision",
    ),
    addIndex("topic_groups", "by_revision", "topic_id, revision"),
    addColumn("api_tokens", "group_names", "MEDIUMTEXT"),
    [
      runs.steps.at(-1),
      viewBranch("pending", "d.attempts", "prioritized d JOIN messages m ON m.id = d.message_id"),
      viewBranch("succeeded", "1", SUCCEEDED_RUNS),
    ].join(" UNION ALL "),

    // An older node would not see the new tables, so from here on it is kept from changing the queue. It cannot fold
    // the ledger without its lock, read a group, or trust a topic that it has cached; and its readiness check fails.
    "UPDATE IGNORE insight_lock SET id = 2",
    alterTable("topic_groups", "RENAME COLUMN backfill TO catch_up", "catch_up"),
    "UPDATE topics SET version = version + 1",
    addColumn("nodes", "schema_version", "INT NOT NULL"),
  ],
};
