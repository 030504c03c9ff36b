// Releases' verdicts, alerts and their notices keep their own copies of causes' titles and samples.
import { ERASED } from "../../contract/erasure.ts";
import { lockAlerts } from "../../db/alerts/state.ts";
import { hasCauseTitled, isNoted } from "../../db/erasure/causes.ts";
import { discardJudgingInFlight, raiseErasureRevision } from "../../db/erasure/revision.ts";
import { lockPage, type Scan, updateRow } from "../../db/erasure/scan.ts";
import { comparisons, incidents, notices, type Quoting } from "../../db/erasure/traces.ts";
import { errorKey, readSamples } from "../../db/insight/errors.ts";
import type { Cursor } from "../../db/schema/erasure.ts";
import { SHORT_SAMPLE } from "../causes/causes.ts";
import { errorTitle } from "../error-text/error-title.ts";
import type { Stage, Step } from "./stage.ts";

/** A cause has the first three, and an alert's evidence has a title alone, as `cause`. */
interface Quote {
  fingerprint?: string;
  title?: string;
  sample?: string;
  cause?: string | null;
}

async function renewCause({ t, mentions, sought }: Step, groupId: number, quote: Quote): Promise<void> {
  const { fingerprint, title, sample } = quote;
  if (fingerprint === undefined || title === undefined) return;
  const isMentioned = mentions.isIn(title) || mentions.isIn(sample);
  if (!isMentioned && !(await isNoted(t.tx, sought.erasureId, groupId, fingerprint))) return;
  const ref = { groupId, fingerprint };
  const present = (await readSamples(t.tx, [ref])).get(errorKey(ref));
  quote.title = present ? (present.title ?? errorTitle(present.sample)) : ERASED;
  quote.sample = present?.sample.slice(0, SHORT_SAMPLE).toWellFormed() ?? ERASED;
}

/** In a group where an erased message failed, a title that no cause has any more may have been that message's. */
async function renewTitle({ t, mentions, sought }: Step, groupId: number, quote: Quote): Promise<void> {
  const { cause } = quote;
  if (typeof cause !== "string") return;
  const mayBeErased = async (): Promise<boolean> =>
    (await isNoted(t.tx, sought.erasureId, groupId)) && !(await hasCauseTitled(t.tx, groupId, cause));
  if (mentions.isIn(cause) || (await mayBeErased())) quote.cause = ERASED;
}

async function renewPage(step: Step, scan: Scan<Quoting>, column: string, cursor: Cursor): Promise<Cursor | null> {
  const { rows, next } = await lockPage(step.t.tx, scan, cursor);
  const renewals = rows.map(async ({ json, groupId, primaryKey }) => {
    const quotes: Quote[] = [];
    const value: unknown = JSON.parse(json, (_, part: unknown) => {
      if (typeof part === "object" && part !== null) quotes.push(part);
      return part;
    });
    await Promise.all(
      quotes.flatMap((quote) => [renewCause(step, groupId ?? 0, quote), renewTitle(step, groupId ?? 0, quote)]),
    );
    const renewed = JSON.stringify(value);
    if (renewed === json) return;
    updateRow(step.t.tx, scan, primaryKey, { [column]: renewed });
    step.erased.traces++;
  });
  await Promise.all(renewals);
  return next;
}

export const renewComparisons: Stage = (step, cursor) => {
  if (cursor.length === 0) discardJudgingInFlight(step.t.tx);
  return renewPage(step, comparisons(step.sought), "comparison", cursor);
};

/** A check of the rules that began before this step sees the new revision, and writes nothing. */
export const renewIncidents: Stage = async (step, cursor) => {
  await lockAlerts(step.t.tx);
  raiseErasureRevision(step.t.tx);
  return renewPage(step, incidents(step.sought), "evidence", cursor);
};

export const renewNotices: Stage = (step, cursor) => renewPage(step, notices(step.sought), "incident", cursor);
