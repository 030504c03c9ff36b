import type { Migration } from "./migration.ts";

export const search: Migration = { name: "0010-search", steps: [] };
