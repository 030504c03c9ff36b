import type { Cause } from "../../contract/look/errors.ts";
import { type ErrorRef, errorKey, readSamples } from "../../db/insight/errors.ts";
import type { Queryable } from "../../db/session.ts";
import { errorTitle } from "../error-text/error-title.ts";

/** Reads the samples of these errors, and returns a way to present each. `length` cuts the samples short. */
export async function causesOf(
  db: Queryable,
  refs: readonly ErrorRef[],
  length?: number,
): Promise<(ref: ErrorRef) => Cause> {
  const samples = await readSamples(db, refs);
  return (ref) => {
    const { sample = "[erased]", title, forwards } = samples.get(errorKey(ref)) ?? {};
    return {
      fingerprint: ref.fingerprint,
      title: title ?? errorTitle(sample),
      sample: sample.slice(0, length).toWellFormed(),
      forwarded: forwards ? true : undefined,
    };
  };
}

/** For answers that hold a sample for each of many groups. */
export const SHORT_SAMPLE = 1000;
