import { createTable, type Migration } from "./migration.ts";

export const schedules: Migration = {
  name: "0013-schedules",
  steps: [
    createTable(
      "schedules",
      `id BIGINT AUTO_INCREMENT PRIMARY KEY, topic_id INT NOT NULL, name VARBINARY(512) NOT NULL,
      cron VARBINARY(255) NOT NULL, time_zone VARBINARY(255) NOT NULL, message MEDIUMTEXT NOT NULL,
      paused BOOLEAN NOT NULL, catch_up VARBINARY(8) NOT NULL, next_at BIGINT, check_at BIGINT, error TEXT,
      runs MEDIUMTEXT NOT NULL, created_at BIGINT NOT NULL,
      UNIQUE KEY by_name (topic_id, name), KEY by_check (check_at)`,
    ),
  ],
};
