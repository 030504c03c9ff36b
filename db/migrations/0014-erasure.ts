import { createTable, type Migration } from "./migration.ts";

export const erasure: Migration = {
  name: "0014-erasure",
  steps: [
    createTable(
      "erasures",
      `id BIGINT AUTO_INCREMENT PRIMARY KEY, topic VARBINARY(512), field VARBINARY(1024), reference VARBINARY(255),
      work MEDIUMTEXT, erased MEDIUMTEXT NOT NULL, created_by VARBINARY(255) NOT NULL, created_at BIGINT NOT NULL,
      finished_at BIGINT, KEY by_finish (finished_at)`,
    ),
    createTable(
      "erasure_messages",
      `erasure_id BIGINT NOT NULL, message_id BIGINT NOT NULL, erased BOOLEAN NOT NULL, message_key VARBINARY(255),
      PRIMARY KEY (erasure_id, message_id), KEY by_erased (erasure_id, erased, message_id), KEY by_key (erasure_id, message_key)`,
    ),
    createTable(
      "erasure_causes",
      `erasure_id BIGINT NOT NULL, group_id INT NOT NULL, fingerprint VARBINARY(32) NOT NULL, text_hash BIGINT NOT NULL,
      PRIMARY KEY (erasure_id, group_id, fingerprint, text_hash)`,
    ),
    createTable("erasure_state", "id TINYINT PRIMARY KEY, revision BIGINT NOT NULL"),
    "INSERT IGNORE INTO erasure_state VALUES (1, 0)",
  ],
};
