import { createTable, type Migration } from "./migration.ts";

export const engine: Migration = {
  name: "0008-engine",
  steps: [
    createTable(
      "activity",
      "id BIGINT AUTO_INCREMENT PRIMARY KEY, group_id INT NOT NULL, at BIGINT NOT NULL, growth BIGINT NOT NULL, activity MEDIUMTEXT",
    ),
  ],
};
