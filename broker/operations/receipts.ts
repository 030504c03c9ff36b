import type { Operation, OperationState, Outcomes, Receipt, SampledDelivery } from "../../contract/operations.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { readSample, type SampleRow } from "../../db/operations/items.ts";
import { type OperationRow, readOperation, readOperations } from "../../db/operations/operations.ts";
import { readTallies, type Tally } from "../../db/operations/tallies.ts";
import type { MessageFields } from "../../domain/message.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import type { QueueContext } from "../engine/engine.ts";
import { hasOutcomes, stateOf } from "./lifecycle.ts";

const SAMPLE_SIZE = 5;
const PREVIEW_CHARACTERS = 200;

/** One that reaches beyond the actor's topics is treated as missing, so that not even its topics' names show. */
export function requireVisible(actor: Actor, id: string, row: OperationRow | undefined, now: number): OperationRow {
  const kept = row && (row.expiresAt === null || row.expiresAt > now);
  if (kept && row.topics.every((topic) => coversTopic(actor, topic))) return row;
  throw new Problem("not_found", `There is no operation ${id}. A draft is kept for a day, and a receipt for 30 days.`);
}

function outcomesOf(row: OperationRow, tally: Tally | undefined): Outcomes {
  const succeeded = row.succeeded + (tally?.succeeded ?? 0);
  const dead = row.dead + (tally?.dead ?? 0);
  const cancelled = row.cancelled + (tally?.cancelled ?? 0);
  return { succeeded, dead, cancelled, open: hasOutcomes(row.action) ? row.applied - succeeded - dead - cancelled : 0 };
}

/** A filter's only numbers are times. Its `text` is part of a body. */
export function presentFilter({ filter }: OperationRow, withText: boolean): Operation["filter"] {
  if (!filter) return null;
  const shown = filter.text === undefined || withText ? filter : { ...filter, text: "…" };
  return Object.fromEntries(
    Object.entries(shown).map(([field, value]) => [field, typeof value === "number" ? isoTime(value) : value]),
  );
}

function present(actor: Actor, row: OperationRow, tally: Tally | undefined): Operation {
  const { action, topics, ratePerSecond, tryFirst, total, applied, skipped, createdBy, startedBy } = row;
  return {
    id: String(row.id),
    action,
    state: stateOf(row),
    topics,
    filter: presentFilter(row, actor.seesBodies),
    ratePerSecond,
    tryFirst,
    total,
    applied,
    skipped,
    outcomes: outcomesOf(row, tally),
    createdBy,
    startedBy,
    createdAt: isoTime(row.createdAt),
    startedAt: isoTimeOrNull(row.startedAt),
    finishedAt: isoTimeOrNull(row.finishedAt),
  };
}

function presentSampled(actor: Actor, { id, topic, group, key, fields, start }: SampleRow): SampledDelivery {
  const readable = actor.seesBodies && !(JSON.parse(fields ?? "{}") as MessageFields).binary;
  const preview = readable ? [...start.toString()].slice(0, PREVIEW_CHARACTERS).join("") : null;
  return { id: String(id), topic, group, key, preview };
}

export function getOperation(queue: QueueContext, actor: Actor, id: string): Promise<Receipt> {
  authorize(actor, ["read", "operate"]);
  return queue.db.snapshot(async (view) => {
    const row = requireVisible(actor, id, await readOperation(view, Number(id)), queue.clock.now());
    const [tallies, sample] = await Promise.all([readTallies(view, [row.id]), readSample(view, row.id, SAMPLE_SIZE)]);
    return { ...present(actor, row, tallies.get(row.id)), sample: sample.map((one) => presentSampled(actor, one)) };
  });
}

export function listOperations(
  queue: QueueContext,
  actor: Actor,
  { topic, state, limit, cursor }: { topic?: string; state?: OperationState; limit: number; cursor?: string },
): Promise<{ operations: Operation[]; nextCursor: string | null }> {
  authorize(actor, ["read", "operate"], topic);
  const beforeId = cursor === undefined ? undefined : Number(cursor);
  const query = { now: queue.clock.now(), within: actor.topics, topic, state, beforeId, limit: limit + 1 };
  return queue.db.snapshot(async (view) => {
    const rows = await readOperations(view, query);
    const tallies = await readTallies(
      view,
      rows.map(({ id }) => id),
    );
    const operations = rows.slice(0, limit).map((row) => present(actor, row, tallies.get(row.id)));
    return { operations, nextCursor: rows.length > limit ? (operations.at(-1)?.id ?? null) : null };
  });
}
