import { SECOND_MS } from "../../contract/limits.ts";
import {
  deleteWorkRows,
  type ErasureRow,
  readRunningIds,
  saveErasure,
  tryLockErasure,
} from "../../db/erasure/erasures.ts";
import { raiseErasureRevision, readErasureRevision } from "../../db/erasure/revision.ts";
import type { ErasureWork } from "../../db/schema/erasure.ts";
import { audit } from "../access/audit.ts";
import { forgetShapes } from "../causes/fingerprint.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { catchUp } from "../insight/fold.ts";
import { eraseLateCopies, eraseMessages } from "./erase-messages.ts";
import { eraseAuditDetails, eraseFilters } from "./filters.ts";
import { eraseDroppedKeys, maskErrorTexts, maskNotes } from "./mask-texts.ts";
import { Mentions } from "./mentions.ts";
import { erasePublishKeys } from "./publish-keys.ts";
import { renewComparisons, renewIncidents, renewNotices } from "./quotes.ts";
import { awaitFolding, findSamples, replaceSamples } from "./samples.ts";
import { eraseSchedules } from "./schedules.ts";
import { type Stage, type Step, WAIT } from "./stage.ts";

export const ERASURES_TASK = "erasures";
export const FIRST_STAGE = "schedules";

const ERASURES_PER_ROUND = 10;
const ROWS_PER_CLEAN_UP = 2000;
const WAIT_MS = 100;

/** In this order, each place is cleaned after all that could write to it again. An erasure stores the stage's name. */
const STAGES: [name: string, stage: Stage][] = [
  [FIRST_STAGE, eraseSchedules],
  ["messages", eraseMessages],
  ["late-copies", eraseLateCopies],
  ["publish-keys", erasePublishKeys],
  ["error-texts", maskErrorTexts],
  ["ledger", awaitFolding("ledger")],
  ["activity", awaitFolding("activity")],
  ["find-samples", findSamples],
  ["samples", replaceSamples],
  ["comparisons", renewComparisons],
  ["incidents", renewIncidents],
  ["notices", renewNotices],
  ["notes", maskNotes],
  ["dropped-keys", eraseDroppedKeys],
  ["filters", eraseFilters],
  ["audit-log", eraseAuditDetails],
  [
    "clean-up",
    async ({ t, sought }) => ((await deleteWorkRows(t.tx, sought.erasureId, ROWS_PER_CLEAN_UP)) ? [] : null),
  ],
];

/** With one topic, traces are searched for there and in the topics that held copies. */
function stepOf(t: Transition, { id, erased }: ErasureRow, work: ErasureWork): Step {
  const { value, topic } = work.subject;
  const mentions = new Mentions(value);
  const topics = topic === null ? null : [topic, ...erased.topics.map((counts) => counts.topic)];
  return { t, work, erased, mentions, sought: { erasureId: id, clues: mentions.clues, topics } };
}

function finish(queue: QueueContext, t: Transition, erasure: ErasureRow): void {
  const { id, topic, reference, createdBy, erased } = erasure;
  const { topics: _, ...counts } = erased;
  erasure.work = null;
  erasure.finishedAt = t.now;
  raiseErasureRevision(t.tx);
  const entry = { action: "erasure.finish", topic: topic ?? undefined, target: String(id) };
  audit(queue, t.tx, { name: createdBy }, { ...entry, detail: { reference, ...counts } });
}

/**
 * Takes one step, and returns whether the next may follow at once. The step and the erasure's progress are one
 * transaction, so after a kill any node goes on from there.
 */
function takeStep(queue: QueueContext, id: number): Promise<boolean | typeof WAIT> {
  return queue.engine.transact(async (t) => {
    const erasure = await tryLockErasure(t.tx, id);
    if (!erasure?.work) return false;
    const { work } = erasure;
    // After an upgrade that has renamed its stage, it begins again. Every stage is safe to repeat.
    const index = STAGES.findIndex(([name]) => name === work.stage);
    const next = (await STAGES[index]?.[1](stepOf(t, erasure, work), work.cursor)) ?? null;
    if (next === WAIT) return WAIT;
    const [stage] = STAGES[next ? index : index + 1] ?? [];
    if (stage === undefined) finish(queue, t, erasure);
    else erasure.work = { ...work, stage, cursor: next ?? [] };
    await saveErasure(t.tx, erasure);
    return stage !== undefined;
  });
}

async function advance(queue: QueueContext, id: number): Promise<boolean> {
  let more = await takeStep(queue, id);
  if (more === WAIT) {
    await catchUp(queue);
    more = await takeStep(queue, id);
  }
  if (more === WAIT) queue.upkeep.wake(ERASURES_TASK, WAIT_MS);
  return more === true;
}

/** Runs erasures, a step of each in turn. When one has ended on any node, this node empties its caches. */
export function erasuresTask(queue: QueueContext): UpkeepTask {
  let seenRevision: number | undefined;
  async function step(): Promise<boolean> {
    let more = false;
    const errors: unknown[] = [];
    for (const id of await readRunningIds(queue.db, ERASURES_PER_ROUND))
      more = (await advance(queue, id).catch((error: unknown) => void errors.push(error))) || more;
    const revision = await readErasureRevision(queue.db);
    if (revision !== seenRevision) {
      queue.engine.forgetMessages();
      forgetShapes();
    }
    seenRevision = revision;
    if (!more && errors.length > 0) throw errors[0];
    return more;
  }
  return { name: ERASURES_TASK, everyMs: SECOND_MS, step };
}
