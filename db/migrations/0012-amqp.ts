import type { Migration } from "./migration.ts";

export const amqp: Migration = { name: "0012-amqp", steps: [] };
