import type { Migration } from "./migration.ts";

export const signIn: Migration = { name: "0015-sign-in", steps: [] };
