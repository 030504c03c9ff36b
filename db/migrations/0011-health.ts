import { createTable, type Migration } from "./migration.ts";

export const health: Migration = {
  name: "0011-health",
  steps: [
    createTable(
      "node_troubles",
      "node_id VARBINARY(36) PRIMARY KEY, last_at BIGINT NOT NULL, troubles MEDIUMTEXT NOT NULL",
    ),
    createTable("server_checks", "id BIGINT AUTO_INCREMENT PRIMARY KEY, run BIGINT NOT NULL"),
  ],
};
