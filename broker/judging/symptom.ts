import { MINUTE_MS } from "../../contract/limits.ts";
import type { ReasonFigures, ReasonKind } from "../../contract/look/reason-texts.ts";
import type { Finding } from "../../db/insight/release-groups.ts";

/** How long a deploy may keep consumers or publishers away. */
export const DEPLOY_MS = MINUTE_MS;
/** Trouble that begins this soon after a release is most likely its own, and is given less time to pass. */
export const EARLY_MS = 2 * MINUTE_MS;
export const ENOUGH_ATTEMPTS = 30;
/** Fewer failures or deaths than this are never looked into. */
export const LEAST_FAILURES = 3;

/** One thing that a check saw in a group. The API presents it as a reason. */
export interface Symptom extends ReasonFigures {
  kind: ReasonKind;
  finding: Exclude<Finding, "healthy">;
  since: number;
  /** When it ended, or else was first seen to be over. */
  until?: number;
  fingerprint?: string;
}

export const WORST_FIRST: readonly Finding[] = ["regressed", "doubtful", "healthy", "unknown"];

export function findingOf(symptoms: readonly Symptom[]): Finding {
  if (symptoms.length === 0) return "healthy";
  return WORST_FIRST.find((finding) => symptoms.some((symptom) => symptom.finding === finding)) ?? "unknown";
}

export function isRegressed({ finding }: Symptom): boolean {
  return finding === "regressed";
}

export function isSameSymptom(a: Symptom, b: Symptom): boolean {
  return a.kind === b.kind && a.fingerprint === b.fingerprint;
}
