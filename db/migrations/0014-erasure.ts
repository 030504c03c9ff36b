import type { Migration } from "./migration.ts";

export const erasure: Migration = { name: "0014-erasure", steps: [] };
