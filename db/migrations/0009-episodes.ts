import { addColumn, createTable, type Migration } from "./migration.ts";

export const episodes: Migration = {
  name: "0009-episodes",
  steps: [
    "INSERT IGNORE INTO insight_lock (id) VALUES (3)",
    createTable(
      "episodes",
      `id BIGINT AUTO_INCREMENT PRIMARY KEY, group_id INT NOT NULL, started_at BIGINT NOT NULL, ended_at BIGINT,
      detail MEDIUMTEXT NOT NULL, KEY by_group (group_id, ended_at), KEY by_start (started_at), KEY by_end (ended_at)`,
    ),
    addColumn("releases", "group_names", "MEDIUMTEXT"),
    addColumn("releases", "marked_at", "BIGINT"),
    addColumn("releases", "judged_at", "BIGINT"),
    addColumn("releases", "due_at", "BIGINT NOT NULL DEFAULT 0"),
    addColumn("releases", "revision", "INT NOT NULL DEFAULT 0"),
    addColumn("release_groups", "topic_name", "VARBINARY(512)"),
    addColumn("release_groups", "group_name", "VARBINARY(512)"),
    addColumn("release_groups", "regressed_at", "BIGINT"),
    addColumn("release_groups", "watch", "MEDIUMTEXT"),
    addColumn("release_groups", "baselines", "MEDIUMTEXT"),
    `UPDATE release_groups r JOIN topic_groups g ON g.id = r.group_id
      SET r.topic_name = g.topic_name, r.group_name = g.name WHERE r.finding = 'regressed' AND r.topic_name IS NULL`,
  ],
};
