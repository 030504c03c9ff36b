import { createTable, type Migration } from "./migration.ts";

export const outlived: Migration = {
  name: "0017-outlived",
  steps: [
    createTable("outlived", "topic_id INT NOT NULL, message_id BIGINT NOT NULL, PRIMARY KEY (topic_id, message_id)"),
  ],
};
