import type { Migration } from "./migration.ts";

export const consoleWrites: Migration = { name: "0016-console-writes", steps: [] };
