import type {
  Operation,
  OperationReceipt,
  OperationState,
  Outcomes,
  SampledDelivery,
} from "../../contract/operations.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type FailureRow, readLastFailures } from "../../db/causes/last-failures.ts";
import { readSample, type SampleRow } from "../../db/operations/items.ts";
import { type OperationRow, readOperation, readOperations } from "../../db/operations/operations.ts";
import { type OutcomeCounts, readOutcomeCounts } from "../../db/operations/outcome-counts.ts";
import { refKey } from "../../domain/delivery.ts";
import type { MessageFields } from "../../domain/message.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import { cutPage } from "../access/page.ts";
import type { QueueContext } from "../engine/engine.ts";
import { presentFailure } from "../search/present.ts";
import { hasOutcomes, stateOf } from "./lifecycle.ts";
import { suggestRate } from "./suggest-rate.ts";

const SAMPLE_SIZE = 5;
const PREVIEW_CHARACTERS = 200;

/** One that reaches beyond the actor's topics is treated as missing, so that not even its topics' names show. */
export function requireVisible(actor: Actor, id: string, row: OperationRow | undefined, now: number): OperationRow {
  const kept = row && (row.expiresAt === null || row.expiresAt > now);
  if (kept && row.topics.every((topic) => coversTopic(actor, topic))) return row;
  throw new Problem("not_found", `There is no operation ${id}. A draft is kept for a day, and a receipt for 30 days.`);
}

function outcomesOf(row: OperationRow, unfolded: OutcomeCounts | undefined): Outcomes {
  const succeeded = row.succeeded + (unfolded?.succeeded ?? 0);
  const dead = row.dead + (unfolded?.dead ?? 0);
  const cancelled = row.cancelled + (unfolded?.cancelled ?? 0);
  return { succeeded, dead, cancelled, open: hasOutcomes(row.action) ? row.applied - succeeded - dead - cancelled : 0 };
}

/** A filter's only numbers are times. Its `text` and `equals` may be part of a body, or about a person. */
export function presentFilter({ filter }: OperationRow, withText: boolean): Operation["filter"] {
  if (!filter) return null;
  const hidden = (field: string): boolean => !withText && (field === "text" || field === "equals");
  return Object.fromEntries(
    Object.entries(filter).map(([field, value]) => {
      if (hidden(field)) return [field, "…"];
      return [field, typeof value === "number" ? isoTime(value) : value];
    }),
  );
}

function present(actor: Actor, row: OperationRow, unfolded: OutcomeCounts | undefined): Operation {
  const { action, topics, ratePerSecond, tryFirst, total, applied, skipped, ignored, createdBy, startedBy } = row;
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
    ignored,
    outcomes: outcomesOf(row, unfolded),
    createdBy,
    startedBy,
    createdAt: isoTime(row.createdAt),
    startedAt: isoTimeOrNull(row.startedAt),
    finishedAt: isoTimeOrNull(row.finishedAt),
  };
}

function presentSampled(
  actor: Actor,
  { messageId, topic, group, key, fields, start }: SampleRow,
  failure?: FailureRow,
): SampledDelivery {
  const readable = actor.seesBodies && !(JSON.parse(fields ?? "{}") as MessageFields).binary;
  const preview = readable ? [...start.toString()].slice(0, PREVIEW_CHARACTERS).join("") : null;
  return {
    id: String(messageId),
    topic,
    group,
    key,
    preview,
    ...presentFailure(failure),
  };
}

export function getOperation(queue: QueueContext, actor: Actor, id: string): Promise<OperationReceipt> {
  authorize(actor, ["read", "operate"]);
  return queue.db.snapshot(async (view) => {
    const row = requireVisible(actor, id, await readOperation(view, Number(id)), queue.clock.now());
    const [counts, sample] = await Promise.all([
      readOutcomeCounts(view, [row.id]),
      readSample(view, row.id, SAMPLE_SIZE),
    ]);
    const [failures, suggestedRatePerSecond] = await Promise.all([
      readLastFailures(view, sample),
      hasOutcomes(row.action) && row.finishedAt === null ? suggestRate(view, row.id, queue.clock.now()) : null,
    ]);
    return {
      ...present(actor, row, counts.get(row.id)),
      sample: sample.map((one) => presentSampled(actor, one, failures.get(refKey(one)))),
      suggestedRatePerSecond,
    };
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
    const { rows, nextCursor } = cutPage(await readOperations(view, query), limit);
    const counts = await readOutcomeCounts(
      view,
      rows.map(({ id }) => id),
    );
    return { operations: rows.map((row) => present(actor, row, counts.get(row.id))), nextCursor };
  });
}
