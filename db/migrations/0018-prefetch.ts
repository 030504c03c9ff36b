import { addColumn, type Migration } from "./migration.ts";

export const prefetch: Migration = {
  name: "0018-prefetch",
  steps: [addColumn("queue_consumers", "prefetch", "INT NOT NULL DEFAULT 0")],
};
