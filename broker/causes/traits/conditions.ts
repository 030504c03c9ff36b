import { entryIn } from "../../../contract/lists.ts";
import type { Condition, VALUE_TYPES } from "../../../contract/look/traits.ts";
import { type Bounds, bestBounds } from "./best-bounds.ts";
import type { Column, Outcomes } from "./columns.ts";
import { followsTheClock } from "./follows-the-clock.ts";

type ValueType = (typeof VALUE_TYPES)[number];

export const LEAST_FAILURES = 3;
const VALUE_LENGTH = 200;

/** A condition, and the messages that meet it. */
export interface Candidate {
  condition: Condition;
  /** Places in the sample, each once, ascending. */
  owners: number[];
  /** How many conditions of its kind it was picked from. The more there were, the likelier is a chance fit. */
  pickedFrom: number;
}

function typeOf(value: unknown): ValueType | "null" {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" ? "number" : (typeof value as ValueType);
}

/** The messages that have a value with each key. Values whose key is undefined are left out. */
function ownersBy<Key>({ values, owners }: Column, keyOf: (value: unknown) => Key | undefined): Map<Key, number[]> {
  const groups = new Map<Key, number[]>();
  for (let index = 0; index < owners.length; index++) {
    const owner = owners[index] ?? 0;
    const key = keyOf(values[index]);
    if (key === undefined) continue;
    const group = entryIn(groups, key, () => []);
    if (group.at(-1) !== owner) group.push(owner);
  }
  return groups;
}

/** A message lacks a field if it has none, or if any item of its list lacks it. */
function presence({ owners, parent }: Column, { isFailure }: Outcomes): Candidate[] {
  const [has, holders] = [new Uint16Array(isFailure.length), new Uint16Array(isFailure.length)];
  for (const owner of owners) has[owner] = (has[owner] ?? 0) + 1;
  parent?.owners.forEach((owner, index) => {
    if (typeOf(parent.values[index]) === "object") holders[owner] = (holders[owner] ?? 0) + 1;
  });
  if (has.every((count, place) => count >= Math.max(1, holders[place] ?? 0))) return [];
  const all = isFailure.map((_, place) => place);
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
  const first = typeOf(column.values[0]);
  if (first !== "null" && column.values.every((value) => typeOf(value) === first)) return [];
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

function values(column: Column, { isFailure }: Outcomes): Candidate[] {
  const inFailures = new Map<unknown, number>();
  column.values.forEach((value, index) => {
    const shown = typeof value === "string" ? value.length <= VALUE_LENGTH : typeof value !== "object";
    if (shown && isFailure[column.owners[index] ?? 0]) inFailures.set(value, (inFailures.get(value) ?? 0) + 1);
  });
  const repeated = new Set([...inFailures].flatMap(([value, count]) => (count >= LEAST_FAILURES ? [value] : [])));
  if (repeated.size === 0) return [];
  const pickedFrom = new Set(column.values).size;
  return [...ownersBy(column, (value) => (repeated.has(value) ? value : undefined))].map(([value, owners]) => ({
    condition: { kind: "value", value: String(value).toWellFormed(), type: typeOf(value) as ValueType },
    owners,
    pickedFrom,
  }));
}

function bounded(
  column: Column,
  outcomes: Outcomes,
  measureOf: (value: unknown) => number | undefined,
  conditionOf: (bounds: Bounds) => Condition,
): Candidate[] {
  const [ofFailures, ofSuccesses]: [number[], number[]] = [[], []];
  column.values.forEach((value, index) => {
    const measure = measureOf(value);
    if (measure !== undefined) (outcomes.isFailure[column.owners[index] ?? 0] ? ofFailures : ofSuccesses).push(measure);
  });
  const bounds = bestBounds(ofFailures, ofSuccesses);
  if (!bounds) return [];
  const within = (measure: number | undefined): true | undefined =>
    (measure !== undefined && measure >= (bounds.min ?? measure) && measure <= (bounds.max ?? measure)) || undefined;
  const owners = ownersBy(column, (value) => within(measureOf(value))).get(true) ?? [];
  // Each end lies at the measure of some failure.
  return [{ condition: conditionOf(bounds), owners, pickedFrom: ofFailures.length ** 2 }];
}

/** Each message's first value. Where that is a list, this tells it from a lone item. Empty if it would be the same. */
function withoutItems(column: Column): Column {
  const { values, owners } = column;
  const hasLists = values.some(Array.isArray);
  const isFirst = (_: unknown, index: number): boolean => hasLists && owners[index] !== owners[index - 1];
  return { ...column, values: values.filter(isFirst), owners: owners.filter(isFirst) };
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
  return [...ofForm, ...values(column, outcomes), ...lengths, ...ranges];
}
