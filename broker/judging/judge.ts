import { SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import { attemptsOf } from "../insight/rates.ts";
import { checkLostLeases, checkStall } from "./check-consumers.ts";
import { checkDeaths } from "./check-deaths.ts";
import { checkFailures } from "./check-failures.ts";
import { checkFallingBehind, checkPutOff, checkTraffic } from "./check-flow.ts";
import { checkHandlerTime, checkWaitingTime } from "./check-times.ts";
import type { Observation } from "./observation.ts";
import { DEPLOY_MS, ENOUGH_ATTEMPTS, isRegressed, type Symptom } from "./symptom.ts";

/** A busy group will soon have enough attempts, so the release waits for it. A quiet one does not hold it up. */
function checkAttempts({ baseline, buckets, facts, releasedAt, now }: Observation): Symptom[] {
  const count = sumBy(buckets, attemptsOf);
  if (count >= ENOUGH_ATTEMPTS) return [];
  const isBusy = ((baseline.traffic?.low ?? 0) * DEPLOY_MS) / SECOND_MS >= ENOUGH_ATTEMPTS && baseline.attempts > 0;
  const expected = isBusy && !facts.temporary && now - releasedAt < DEPLOY_MS;
  return [{ kind: "few_attempts", finding: expected ? "doubtful" : "unknown", since: releasedAt, count }];
}

function checkWork(seen: Observation): Symptom[] {
  // A broadcast group ends with its instance, and what waits in it is meant to be dropped.
  if (seen.facts.temporary) return checkDeaths(seen).filter(({ kind }) => kind === "exhausted" || kind === "rejected");
  const stall = checkStall(seen);
  const isPlainStall = stall.every(
    ({ kind, finding }) => finding === "doubtful" && (kind === "no_consumer" || kind === "stalled"),
  );
  const flow = checkFallingBehind(seen).filter(
    (symptom) => stall.length === 0 || (isRegressed(symptom) && isPlainStall),
  );
  return [
    ...stall,
    ...checkDeaths(seen),
    ...flow,
    ...checkLostLeases(seen),
    ...checkWaitingTime(seen),
    ...checkTraffic(seen),
    ...checkPutOff(seen),
  ];
}

/** A group with nothing against it is healthy only if it has made enough attempts. */
export function withAttemptsChecked(symptoms: Symptom[], seen: Observation): Symptom[] {
  const isDecided = symptoms.some(({ kind, finding }) => finding !== "unknown" || kind === "few_attempts");
  return isDecided ? symptoms : [...symptoms, ...checkAttempts(seen)];
}

/** All that is wrong or unclear in one group at one moment, regressions first. docs/releases.md states the rules. */
export function judge(seen: Observation): Symptom[] {
  const symptoms = [...checkFailures(seen), ...checkWork(seen), ...checkHandlerTime(seen)];
  return withAttemptsChecked(symptoms, seen).sort((a, b) => Number(isRegressed(b)) - Number(isRegressed(a)));
}
