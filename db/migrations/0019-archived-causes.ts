import { addColumn, type Migration } from "./migration.ts";

export const archivedCauses: Migration = {
  name: "0019-archived-causes",
  steps: [addColumn("error_groups", "moved_at", "BIGINT")],
};
