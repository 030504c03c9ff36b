import { queue } from "./0001-queue.ts";
import { createTable, type Migration } from "./migration.ts";

const RUNS_IN_VIEW = `SELECT m.id, CONVERT(g.topic_name USING utf8mb4), CONVERT(g.name USING utf8mb4),
    CONVERT('pending' USING utf8mb4) COLLATE utf8mb4_bin, 0, 0, CONVERT(NULL USING utf8mb4) COLLATE utf8mb4_bin, m.message_key,
    TIMESTAMPADD(MICROSECOND, m.published_at * 1000, TIMESTAMP '1970-01-01 00:00:00'),
    TIMESTAMPADD(MICROSECOND, r.due_at * 1000, TIMESTAMP '1970-01-01 00:00:00'), COALESCE(m.large_body, m.body)
  FROM fresh_runs r STRAIGHT_JOIN topic_groups g ON g.id = r.group_id AND g.live = 1
    STRAIGHT_JOIN messages m ON m.id BETWEEN r.first_id AND r.last_id`;

export const runs: Migration = {
  name: "0007-runs",
  steps: [
    createTable(
      "fresh_runs",
      `group_id INT NOT NULL, last_id BIGINT NOT NULL, first_id BIGINT NOT NULL, due_at BIGINT NOT NULL,
      weight INT NOT NULL, PRIMARY KEY (group_id, last_id)`,
    ),
    `${queue.steps.at(-1)} UNION ALL ${RUNS_IN_VIEW}`,
  ],
};
