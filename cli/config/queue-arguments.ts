// The broker checks a queue's arguments when it is declared. A file is checked first, so that it is refused whole.
import { z } from "zod";
import type { QueueType } from "../../contract/amqp.ts";
import { taggedOf } from "../../contract/amqp-arguments.ts";
import { LIMITS } from "../../contract/limits.ts";
import { integer, Key } from "../../contract/values.ts";

/** Any integer from `least` on, such as Java's largest for "no limit". */
function from(least: number): z.ZodType {
  const schema = integer(least, Number.MAX_SAFE_INTEGER);
  return z.unknown().superRefine((value, context) => {
    const [tag, text] = taggedOf(value) ?? [];
    const number = tag === "@long" ? Math.min(Number(text), Number.MAX_SAFE_INTEGER) : value;
    for (const issue of schema.safeParse(number).error?.issues ?? []) context.addIssue({ ...issue });
  });
}

const AGE = z.string().regex(/^0*[1-9]\d*[YMDhms]$/, "must be a number and one of Y M D h m s, such as 7D");

const ARGUMENTS: Record<string, [schema: z.ZodType, ...onlyFor: QueueType[]]> = {
  "x-expires": [integer(1, LIMITS.delayMs), "classic", "quorum"],
  "x-message-ttl": [integer(0, LIMITS.delayMs), "classic", "quorum"],
  "x-dead-letter-exchange": [Key, "classic", "quorum"],
  "x-dead-letter-routing-key": [Key, "classic", "quorum"],
  "x-dead-letter-strategy": [z.enum(["at-most-once", "at-least-once"]), "quorum"],
  "x-max-length": [from(0), "classic", "quorum"],
  "x-max-length-bytes": [from(0)],
  "x-max-in-memory-length": [from(0), "quorum"],
  "x-max-in-memory-bytes": [from(0), "quorum"],
  "x-max-priority": [integer(0, LIMITS.priority), "classic"],
  "x-overflow": [z.enum(["drop-head", "reject-publish", "reject-publish-dlx"]), "classic", "quorum"],
  "x-queue-mode": [z.enum(["default", "lazy"]), "classic"],
  "x-queue-version": [integer(1, 2), "classic"],
  "x-single-active-consumer": [z.boolean(), "classic", "quorum"],
  "x-quorum-initial-group-size": [from(1), "quorum"],
  "x-delivery-limit": [from(Number.MIN_SAFE_INTEGER), "quorum"],
  "x-max-age": [AGE, "stream"],
  "x-stream-max-segment-size-bytes": [from(0), "stream"],
  "x-initial-cluster-size": [from(1), "stream"],
  "x-queue-master-locator": [z.unknown(), "classic"],
};

/** As in RabbitMQ, an argument that no type of queue knows is passed over. */
export function argumentsSchema(type: QueueType): z.ZodType<Record<string, unknown>> {
  const fields = Object.entries(ARGUMENTS).map(([name, [schema, ...types]]) => {
    const misplaced = z.never({ error: `is only for a queue of the type ${types.join(" or ")}` });
    return [name, (types.length === 0 || types.includes(type) ? schema : misplaced).optional()];
  });
  return z
    .looseObject(Object.fromEntries(fields))
    .refine((table) => !("x-dead-letter-routing-key" in table) || "x-dead-letter-exchange" in table, {
      path: ["x-dead-letter-routing-key"],
      error: "needs x-dead-letter-exchange too",
    });
}

/** A policy's keys are the arguments without their `x-`. */
export const DefinitionSchema = z.looseObject({
  ...Object.fromEntries(Object.entries(ARGUMENTS).map(([name, [schema]]) => [name.slice(2), schema.optional()])),
  "alternate-exchange": Key.optional(),
});
