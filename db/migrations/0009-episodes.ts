import type { Migration } from "./migration.ts";

export const episodes: Migration = { name: "0009-episodes", steps: [] };
