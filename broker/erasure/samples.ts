import { readLastFailures } from "../../db/causes/last-failures.ts";
import {
  deleteSample,
  noteSample,
  readErasedSamples,
  readUnfoldedIds,
  replaceSample,
  type TitledCause,
} from "../../db/erasure/causes.ts";
import { readPage } from "../../db/erasure/scan.ts";
import { samples } from "../../db/erasure/traces.ts";
import { tryLockInsight } from "../../db/insight/activity.ts";
import { errorKey, readExampleIds } from "../../db/insight/errors.ts";
import { type DeliveryRef, refKey } from "../../domain/delivery.ts";
import { fingerprintOfName } from "../causes/fingerprint.ts";
import { errorTitle } from "../error-text/error-title.ts";
import { sampleOf } from "../error-text/shorten-error.ts";
import { type Stage, type Step, WAIT } from "./stage.ts";

const CAUSES_PER_STEP = 100;

/** A failure's text passes through the ledger and then `activity`. This waits until what one holds now has left it. */
export function awaitFolding(table: "ledger" | "activity"): Stage {
  return async ({ t }, [lastId]) => {
    const { first, last } = await readUnfoldedIds(t.tx, table);
    if (first === null || last === null) return null;
    if (lastId === undefined) return [last];
    return first > Number(lastId) ? null : WAIT;
  };
}

/** A sample outlives its message, so one that holds the value may come from a message that was deleted long ago. */
export const findSamples: Stage = async ({ t, sought, mentions }, cursor) => {
  const { rows, next } = await readPage(t.tx, samples(sought), cursor);
  for (const row of rows)
    if (mentions.isIn(row.sample) || mentions.isIn(row.title)) noteSample(t.tx, sought.erasureId, row);
  return next;
};

/** `otherError` is that of a delivery which stays and has the same cause. */
function renew({ t, mentions, erased }: Step, cause: TitledCause, otherError: string | null): void {
  const name = cause.title !== null && fingerprintOfName(cause.title) === cause.fingerprint ? cause.title : null;
  erased.traces++;
  if (otherError === null) deleteSample(t.tx, cause);
  else replaceSample(t.tx, cause, sampleOf(otherError), mentions.mask(name ?? errorTitle(otherError)));
}

/** A cause whose sample came from an erased message takes that of another message, or has none. Its counts stay. */
export const replaceSamples: Stage = async (step, [groupId = 0, fingerprint = ""]) => {
  const { tx } = step.t;
  const after = { groupId: Number(groupId), fingerprint: String(fingerprint) };
  // It keeps two erasures from each choosing a message of the other.
  if (!(await tryLockInsight(tx))) return WAIT;
  const causes = await readErasedSamples(tx, step.sought.erasureId, after, CAUSES_PER_STEP);
  const ids = await readExampleIds(tx, causes);
  const exampleOf = (cause: TitledCause): DeliveryRef => ({
    groupId: cause.groupId,
    messageId: ids.get(errorKey(cause)) ?? 0,
  });
  const failures = await readLastFailures(tx, causes.map(exampleOf));
  for (const cause of causes) {
    const failure = failures.get(refKey(exampleOf(cause)));
    renew(step, cause, failure?.kind === "error" ? failure.error : null);
  }
  const last = causes[CAUSES_PER_STEP - 1];
  return last ? [last.groupId, last.fingerprint] : null;
};
