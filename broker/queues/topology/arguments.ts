import { QUEUE_TYPES, type QueueType } from "../../../contract/amqp.ts";
import { DAY_MS, HOUR_MS, LIMITS, MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import type { Field, FieldTable } from "../../../domain/amqp/field-table.ts";
import { integerOf, textOf } from "../../../domain/amqp/field-values.ts";
import { Refusal } from "../../../domain/amqp/refusal.ts";

/** Says what is wrong with a value, if anything. */
type Check = (field: Field) => string | undefined;

const AGE_UNITS: Record<string, number> = {
  Y: 365 * DAY_MS,
  M: 30 * DAY_MS,
  D: DAY_MS,
  h: HOUR_MS,
  m: MINUTE_MS,
  s: SECOND_MS,
};

/** Reads an age such as `7D`. */
export function ageMs(field: Field | undefined): number | undefined {
  const [, count, unit = ""] = /^(\d+)([YMDhms])$/.exec(textOf(field) ?? "") ?? [];
  return Number(count) * (AGE_UNITS[unit] ?? 0) || undefined;
}

function whole(least = Number.NEGATIVE_INFINITY, most = Number.POSITIVE_INFINITY): Check {
  return (field) => {
    const value = integerOf(field);
    if (value === undefined) return `expected integer, got ${field.type}`;
    if (value < least) return `it must be at least ${least}`;
    return value > most ? `it must be at most ${most}` : undefined;
  };
}

function oneOf(...values: readonly string[]): Check {
  return (field) => (values.includes(textOf(field) ?? "") ? undefined : `it must be one of ${values.join(", ")}`);
}

const name: Check = (field) =>
  field.type === "longstr" && field.value.length <= LIMITS.keyBytes
    ? undefined
    : "it must be a string of up to 255 bytes";
const flag: Check = ({ type }) => (type === "bool" ? undefined : `expected boolean, got ${type}`);
const age: Check = (field) => (ageMs(field) ? undefined : "it must be a number and one of Y M D h m s, such as 7D");
const anything: Check = () => undefined;

const offset: Check = (field) => {
  const isGood = field.type === "timestamp" || integerOf(field) !== undefined || ageMs(field);
  return isGood || !oneOf("first", "last", "next")(field)
    ? undefined
    : "it must be first, last, next, an offset, a timestamp or an age";
};

type Arguments = Record<string, [check: Check, ...types: QueueType[]]>;

/** In the order in which RabbitMQ compares them. Some only tune RabbitMQ's own storage, and have no effect here. */
export const QUEUE_ARGUMENTS: Arguments = {
  "x-expires": [whole(1, LIMITS.delayMs), "classic", "quorum"],
  "x-message-ttl": [whole(0, LIMITS.delayMs), "classic", "quorum"],
  "x-dead-letter-exchange": [name, "classic", "quorum"],
  "x-dead-letter-routing-key": [name, "classic", "quorum"],
  "x-dead-letter-strategy": [oneOf("at-most-once", "at-least-once"), "quorum"],
  "x-max-length": [whole(0), "classic", "quorum"],
  "x-max-length-bytes": [whole(0), ...QUEUE_TYPES],
  "x-max-in-memory-length": [whole(0), "quorum"],
  "x-max-in-memory-bytes": [whole(0), "quorum"],
  "x-max-priority": [whole(0, LIMITS.priority), "classic"],
  "x-overflow": [oneOf("drop-head", "reject-publish", "reject-publish-dlx"), "classic", "quorum"],
  "x-queue-mode": [oneOf("default", "lazy"), "classic"],
  "x-queue-version": [whole(1, 2), "classic"],
  "x-single-active-consumer": [flag, "classic", "quorum"],
  "x-queue-type": [oneOf(...QUEUE_TYPES), ...QUEUE_TYPES],
  "x-quorum-initial-group-size": [whole(1), "quorum"],
  "x-delivery-limit": [whole(), "quorum"],
  "x-max-age": [age, "stream"],
  "x-stream-max-segment-size-bytes": [whole(0), "stream"],
  "x-initial-cluster-size": [whole(1), "stream"],
  "x-queue-master-locator": [anything, "classic"],
  "x-queue-leader-locator": [anything, ...QUEUE_TYPES],
};

export const CONSUMER_ARGUMENTS: Arguments = {
  "x-priority": [whole(), "classic", "quorum"],
  "x-stream-offset": [offset, "stream"],
  "x-stream-filter": [anything, "stream"],
  "x-stream-match-unfiltered": [flag, "stream"],
};

export function appliesTo(known: Arguments, argument: string, type: QueueType): boolean {
  return known[argument]?.includes(type, 1) ?? false;
}

export function invalidArgument(resource: string, argument: string, fault: string): Refusal {
  return new Refusal("PRECONDITION_FAILED", `invalid arg '${argument}' for ${resource}${fault}`);
}

/** As in RabbitMQ, an argument that no type of queue knows is passed over. */
export function checkArguments(known: Arguments, resource: string, type: QueueType, table: FieldTable): void {
  for (const [argument, [check, ...types]] of Object.entries(known)) {
    const field = table.get(argument);
    if (!field) continue;
    if (!types.includes(type)) {
      throw invalidArgument(
        resource,
        argument,
        ` of queue type rabbit_${type}_queue; it is for x-queue-type ${types.join(" or ")}`,
      );
    }
    const fault = check(field);
    if (fault) throw invalidArgument(resource, argument, `: ${fault}`);
  }
}
