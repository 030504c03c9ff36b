import { addColumn, type Migration } from "./migration.ts";

export const consumers: Migration = {
  name: "0018-consumers",
  steps: [
    addColumn("queue_consumers", "prefetch", "INT NOT NULL DEFAULT 0"),
    addColumn("group_gates", "had_consumer", "BOOLEAN NOT NULL DEFAULT 0"),
  ],
};
