import type { Migration } from "./migration.ts";

export const health: Migration = { name: "0011-health", steps: [] };
