import { addColumn, createTable, type Migration } from "./migration.ts";

export const search: Migration = {
  name: "0010-search",
  steps: [
    addColumn("error_samples", "title", "TEXT"),
    addColumn("error_groups", "counted_since", "BIGINT"),
    addColumn("error_series", "died", "BIGINT"),
    addColumn("error_series", "first_at", "BIGINT"),
    addColumn("error_series", "last_at", "BIGINT"),
    createTable(
      "former_causes",
      `fingerprint VARBINARY(32) PRIMARY KEY, group_id INT NOT NULL, last_seen_at BIGINT NOT NULL, successor VARBINARY(32)`,
    ),
    `INSERT IGNORE INTO former_causes (fingerprint, group_id, last_seen_at)
      SELECT fingerprint, MAX(group_id), MAX(last_seen_at) FROM error_groups GROUP BY fingerprint`,
    "INSERT IGNORE INTO former_causes (fingerprint, group_id, last_seen_at) SELECT fingerprint, 0, 0 FROM error_notes",
    createTable(
      "search_fields",
      `topic_id INT NOT NULL, field VARBINARY(255) NOT NULL, field_hash INT NOT NULL, indexed_from BIGINT,
      PRIMARY KEY (topic_id, field)`,
    ),
    createTable(
      "search_values",
      `topic_id INT NOT NULL, field_hash INT NOT NULL, value_hash INT NOT NULL, message_id BIGINT NOT NULL,
      PRIMARY KEY (topic_id, field_hash, value_hash, message_id), KEY by_message (message_id)`,
    ),
    addColumn("operations", "ignored", "BIGINT NOT NULL DEFAULT 0"),
  ],
};
