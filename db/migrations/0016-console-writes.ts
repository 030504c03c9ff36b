import { createTable, type Migration } from "./migration.ts";

export const consoleWrites: Migration = {
  name: "0016-console-writes",
  steps: [
    createTable(
      "console_writes",
      `id VARBINARY(64) PRIMARY KEY, attempt VARBINARY(64) NOT NULL, answer MEDIUMTEXT, at BIGINT NOT NULL,
      KEY by_age (at)`,
    ),
  ],
};
