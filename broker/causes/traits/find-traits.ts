import { setImmediate as nextTurn } from "node:timers/promises";
import { isBodyField } from "../../../contract/fields.ts";
import type { Condition, Trait } from "../../../contract/look/traits.ts";
import { chanceOfRise } from "../../judging/statistics.ts";
import { Columns } from "./columns.ts";
import { candidatesOf, LEAST_FAILURES } from "./conditions.ts";
import type { SampledMessage } from "./sample.ts";

/** The chance of reporting anything where nothing differs, over all fields and conditions together. */
const FALSE_ALARM = 0.001;
const LEAST_DIFFERENCE = 0.2;
const STRONG_DIFFERENCE = 0.7;
const MOST_TRAITS = 5;
const LINKED_MESSAGES = 3;
const WORK_MS = 10;

/** Taken off a trait's difference for the ranking, so that of two conditions which fit alike the plainer one wins. */
const PENALTY: Record<Condition["kind"], number> = {
  null: 0,
  type: 0,
  missing: 0.005,
  value: 0.01,
  present: 0.02,
  length: 0.03,
  range: 0.03,
};

interface Finding {
  field: string;
  condition: Condition;
  /** The places in the sample of the failures that meet it. */
  failures: number[];
  succeeded: number;
  difference: number;
}

/** Lets the node serve its queue between pieces of the work. */
async function inPieces<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  let restAt = performance.now() + WORK_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < restAt) continue;
    await nextTurn();
    restAt = performance.now() + WORK_MS;
  }
}

function isWithin(field: string, outer: string): boolean {
  return field === outer || field.startsWith(`${outer}.`);
}

/** Where a whole object is missing or null, each of its fields is missing too, which says nothing more. */
function repeats(finding: Finding, earlier: Finding): boolean {
  const shared = finding.failures.filter((owner) => earlier.failures.includes(owner)).length;
  const related = isWithin(finding.field, earlier.field) || isWithin(earlier.field, finding.field);
  return related && shared > finding.failures.length / 2;
}

function mostTelling(findings: Finding[]): Finding[] {
  const rank = ({ difference, condition, field }: Finding): number =>
    difference -
    (condition.kind === "length" && condition.max === 0 ? 0 : PENALTY[condition.kind]) -
    field.split(".").length / 10_000;
  const chosen: Finding[] = [];
  for (const finding of findings.sort((a, b) => rank(b) - rank(a))) {
    if (chosen.length < MOST_TRAITS && !chosen.some((earlier) => repeats(finding, earlier))) chosen.push(finding);
  }
  return chosen;
}

/** What the failures in a sample share, and the successes do not. The sample is in the order of its ids. */
export async function findTraits(sample: readonly SampledMessage[]): Promise<Trait[]> {
  const isFailure = sample.map((message) => message.failed);
  const failed = isFailure.filter(Boolean).length;
  const outcomes = { isFailure, failed, succeeded: sample.length - failed };
  if (failed < LEAST_FAILURES || outcomes.succeeded === 0) return [];
  const columns = new Columns();
  await inPieces(sample.entries(), ([owner, message]) => columns.add(owner, message));
  const fields = [...columns.byField].filter(([, { owners }]) => owners.length >= LEAST_FAILURES);
  const kindsTried = fields.length * Object.keys(PENALTY).length;
  const findings: Finding[] = [];
  await inPieces(fields, ([field, column]) => {
    for (const { condition, owners, pickedFrom } of candidatesOf(column, outcomes)) {
      if (columns.partial && isBodyField(field) && (condition.kind === "missing" || condition.kind === "present"))
        continue;
      const failures = owners.filter((owner) => isFailure[owner]);
      const succeeded = owners.length - failures.length;
      const difference = failures.length / failed - succeeded / outcomes.succeeded;
      if (failures.length < LEAST_FAILURES || difference < LEAST_DIFFERENCE) continue;
      const chance = chanceOfRise(
        { hits: succeeded, trials: outcomes.succeeded },
        { hits: failures.length, trials: failed },
      );
      if (chance * pickedFrom * kindsTried < FALSE_ALARM)
        findings.push({ field, condition, failures, succeeded, difference });
    }
  });
  return mostTelling(findings).map(({ field, condition, failures, succeeded, difference }) => ({
    field: field.toWellFormed(),
    condition,
    failed: failures.length,
    succeeded,
    failedShare: failures.length / failed,
    succeededShare: succeeded / outcomes.succeeded,
    strong: difference >= STRONG_DIFFERENCE,
    messageIds: failures.slice(-LINKED_MESSAGES).map((owner) => String(sample[owner]?.id)),
  }));
}
