import type { Health } from "../../contract/health.ts";
import { HOUR_MS, SECOND_MS } from "../../contract/limits.ts";
import { isoTime } from "../../contract/values.ts";
import {
  readHistoryLength,
  readNodes,
  readSettings,
  readTableSizes,
  readTransactionsOlderThan,
} from "../../db/health/server-state.ts";
import { type Actor, authorizeEverywhere } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { NODE_SILENCE_MS } from "../ground/presence.ts";
import { TROUBLE_KEPT_MS, TROUBLE_OVER_MS } from "../ground/troubles.ts";
import { readFullTables, tryWrites, within } from "./readiness.ts";
import { addUp } from "./trouble-list.ts";
import { warningsOf } from "./warnings.ts";

/** The server counts in whole seconds, so one that is just begun can look a second old. */
const LISTED_AFTER_MS = 2 * SECOND_MS;

async function describeNodes({ db, clock, presence }: Ground): Promise<Health["nodes"]> {
  const rows = await readNodes(db);
  return rows
    .map(({ seenAt, startedAt, schemaVersion: _, ...node }) => {
      const silentMs = Math.max(0, clock.now() - seenAt);
      const answering = node.id === presence.id;
      return {
        ...node,
        startedAt: isoTime(startedAt),
        silentMs,
        live: answering || silentMs < NODE_SILENCE_MS,
        answering,
      };
    })
    .filter(({ live, silentMs }) => live || silentMs < HOUR_MS);
}

async function describeTroubles(ground: Ground): Promise<Health["troubles"]> {
  const { troubles, clock } = ground;
  // A table may be full though nobody has tried to write lately.
  const fault = await within(SECOND_MS, tryWrites(ground, await readFullTables(ground)), () => undefined);
  if (fault) troubles.refuse(fault);
  return addUp(await troubles.recent(TROUBLE_KEPT_MS)).map((trouble) => ({
    ...trouble,
    over: clock.now() - Date.parse(trouble.lastAt) >= TROUBLE_OVER_MS,
  }));
}

export async function getHealth(ground: Ground, actor: Actor): Promise<Health> {
  authorizeEverywhere(actor, "admin");
  const { db } = ground;
  const facts = {
    troubles: await describeTroubles(ground),
    nodes: await describeNodes(ground),
    settings: await readSettings(db),
    oldestTransactions: await readTransactionsOlderThan(db, LISTED_AFTER_MS),
    historyLength: await readHistoryLength(db),
    tables: await readTableSizes(db),
    upkeep: ground.upkeep.status(),
  };
  return { warnings: warningsOf(facts), ...facts };
}
