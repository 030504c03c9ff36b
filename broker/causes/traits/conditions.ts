import type { Condition, VALUE_TYPES } from "../../../contract/look/traits.ts";
import { entryIn } from "../../insight/rates.ts";
import type { Column } from "./columns.ts";

type ValueType = (typeof VALUE_TYPES)[number];

const VALUE_LENGTH = 200;
const TIME = /^(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d|1\d{9}(?:\d{3})?(?:\.\d+)?$)/;

/** A condition, and the messages that meet it. */
export interface Candidate {
  condition: Condition;
  /** Places in the sample, each once, ascending. */
  owners: number[];
  /** How many conditions of its kind it was picked from. The more there were, the likelier is a chance fit. */
  pickedFrom: number;
}

/** Which messages failed, by their place in the sample. */
export interface Outcomes {
  isFailure: readonly boolean[];
  failed: number;
  succeeded: number;
}

function typeOf(value: unknown): ValueType | "null" {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" ? "number" : (typeof value as ValueType);
}

/** The messages that have a value with each key. Values whose key is undefined are left out. */
function ownersBy<Key>({ values, owners }: Column, keyOf: (value: unknown) => Key | undefined): Map<Key, number[]> {
  const groups = new Map<Key, number[]>();
  for (const [index, owner] of owners.entries()) {
    const key = keyOf(values[index]);
    if (key === undefined) continue;
    const group = entryIn(groups, key, () => []);
    if (group.at(-1) !== owner) group.push(owner);
  }
  return groups;
}

/**
 * A sequence number or a time only says when a message was published, which is no reason to fail. Failures that break
 * the sequence, as an id of 0 does, are another matter.
 */
function followsTheClock({ values, owners }: Column, { isFailure }: Outcomes): boolean {
  if (values.length < 10 || typeof values[0] === "object") return false;
  const isTime = TIME.test(String(values[0]));
  const rises = (a: unknown, b: unknown): boolean => {
    if (a === b) return isTime;
    if (typeof a === "string" && typeof b === "string" && a.length !== b.length) return a.length < b.length;
    return (a as number) < (b as number);
  };
  // Far enough apart that the order of concurrent publishers does not matter.
  const lag = Math.ceil(values.length / 20);
  const [all, withFailure] = [
    { pairs: 0, rising: 0 },
    { pairs: 0, rising: 0 },
  ];
  for (const distance of [lag, lag + 1]) {
    for (let index = distance; index < values.length; index++) {
      const failed = isFailure[owners[index] ?? 0] || isFailure[owners[index - distance] ?? 0];
      const rose = Number(rises(values[index - distance], values[index]));
      for (const counts of failed ? [all, withFailure] : [all]) {
        counts.pairs++;
        counts.rising += rose;
      }
    }
  }
  return [all, withFailure].every(({ pairs, rising }) => rising >= 0.85 * pairs);
}

/** A message lacks a field if it has none, or if any item of its list lacks it. */
function presence({ owners, parent }: Column, { isFailure }: Outcomes): Candidate[] {
  const [has, holders] = [new Uint16Array(isFailure.length), new Uint16Array(isFailure.length)];
  for (const owner of owners) has[owner] = (has[owner] ?? 0) + 1;
  for (const [index, owner] of parent?.owners.entries() ?? [])
    if (typeOf(parent?.values[index]) === "object") holders[owner] = (holders[owner] ?? 0) + 1;
  const all = [...isFailure.keys()];
  return [
    {
      condition: { kind: "missing" },
      owners: all.filter((at) => (has[at] ?? 0) < Math.max(1, holders[at] ?? 0)),
      pickedFrom: 1,
    },
    { condition: { kind: "present" }, owners: all.filter((at) => has[at]), pickedFrom: 1 },
  ];
}

function types(column: Column, { isFailure }: Outcomes): Candidate[] {
  const byType = [...ownersBy(column, typeOf)];
  const successes = (owners: number[]): number => owners.filter((owner) => !isFailure[owner]).length;
  const [usualType] =
    byType
      .filter(([type, owners]) => type !== "null" && successes(owners) > 0)
      .sort(([, a], [, b]) => successes(b) - successes(a))[0] ?? [];
  return byType.flatMap(([type, owners]): Candidate[] => {
    if (type === "null") return [{ condition: { kind: "null" }, owners, pickedFrom: 1 }];
    if (usualType === undefined || usualType === "null" || usualType === type) return [];
    return [{ condition: { kind: "type", type, usualType }, owners, pickedFrom: byType.length }];
  });
}

function values(column: Column): Candidate[] {
  const byValue = ownersBy(column, (value) =>
    typeof value === "object" || (typeof value === "string" && value.length > VALUE_LENGTH) ? undefined : value,
  );
  return [...byValue]
    .filter(([, owners]) => owners.length > 1)
    .map(([value, owners]) => ({
      condition: { kind: "value", value: String(value).toWellFormed(), type: typeOf(value) as ValueType },
      owners,
      pickedFrom: byValue.size,
    }));
}

type Bounds = { min: number | null; max: number | null };

/** The bounds on a measure within which failures most outweigh successes. It is the largest sum of a run of measures. */
function bestBounds(byMeasure: Map<number, number[]>, { isFailure, failed, succeeded }: Outcomes): Bounds | undefined {
  const measures = Float64Array.from(byMeasure.keys()).sort();
  const gains = Array.from(measures, (measure) =>
    (byMeasure.get(measure) ?? []).reduce((sum, owner) => sum + (isFailure[owner] ? 1 / failed : -1 / succeeded), 0),
  );
  let best = { sum: 0, from: 0, to: 0 };
  let run = best;
  for (const [index, gain] of gains.entries()) {
    run = run.sum > 0 ? { ...run, sum: run.sum + gain, to: index } : { sum: gain, from: index, to: index };
    if (run.sum > best.sum) best = run;
  }
  // An end stays open where closing it leaves out hardly any success.
  const matters = (outside: number[]): boolean => outside.reduce((sum, gain) => sum + gain, 0) < -0.01;
  const min = matters(gains.slice(0, best.from)) ? (measures[best.from] ?? null) : null;
  const max = matters(gains.slice(best.to + 1)) ? (measures[best.to] ?? null) : null;
  return best.sum > 0 && (min !== null || max !== null) ? { min, max } : undefined;
}

function bounded(
  column: Column,
  outcomes: Outcomes,
  measureOf: (value: unknown) => number | undefined,
  conditionOf: (bounds: Bounds) => Condition,
): Candidate[] {
  const byMeasure = ownersBy(column, measureOf);
  const bounds = byMeasure.size > 1 ? bestBounds(byMeasure, outcomes) : undefined;
  if (!bounds) return [];
  const within = (measure: number | undefined): true | undefined =>
    (measure !== undefined && measure >= (bounds.min ?? measure) && measure <= (bounds.max ?? measure)) || undefined;
  const owners = ownersBy(column, (value) => within(measureOf(value))).get(true) ?? [];
  // Each end lies at the measure of some failure.
  const ends = Math.min(byMeasure.size, outcomes.failed);
  return [{ condition: conditionOf(bounds), owners, pickedFrom: ends * ends }];
}

/** Each message's first value. Where that is a list, this tells it from a lone item. Empty if it would be the same. */
function withoutItems({ values, owners, parent }: Column): Column {
  const hasLists = values.some(Array.isArray);
  const isFirst = (_: unknown, index: number): boolean => hasLists && owners[index] !== owners[index - 1];
  return { values: values.filter(isFirst), owners: owners.filter(isFirst), parent };
}

/** Every condition on a field that is worth a test. */
export function candidatesOf(column: Column, outcomes: Outcomes): Candidate[] {
  const ofForm = [...presence(column, outcomes), ...types(column, outcomes), ...types(withoutItems(column), outcomes)];
  if (followsTheClock(column, outcomes)) return ofForm;
  const lengths = (["string", "array"] as const).flatMap((type) =>
    bounded(
      column,
      outcomes,
      (value) => (typeOf(value) === type ? (value as string).length : undefined),
      (bounds) => ({ kind: "length", type, ...bounds }),
    ),
  );
  const ranges = bounded(
    column,
    outcomes,
    (value) => (typeOf(value) === "number" && Number.isFinite(Number(value)) ? Number(value) : undefined),
    (bounds) => ({ kind: "range", ...bounds }),
  );
  return [...ofForm, ...values(column), ...lengths, ...ranges];
}
