import { z } from "zod";
import { Id } from "../values.ts";

export const VALUE_TYPES = ["string", "number", "boolean", "array", "object"] as const;

const bounds = { min: z.number().nullable(), max: z.number().nullable() };

export const Condition = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("missing") }),
  z.object({ kind: z.literal("null") }),
  z.object({ kind: z.literal("present") }),
  z.object({ kind: z.literal("type"), type: z.enum(VALUE_TYPES), usualType: z.enum(VALUE_TYPES) }),
  z.object({ kind: z.literal("value"), value: z.string(), type: z.enum(VALUE_TYPES) }),
  z.object({ kind: z.literal("range"), ...bounds }).describe("Both ends are included; null leaves one open."),
  z.object({ kind: z.literal("length"), ...bounds, type: z.enum(VALUE_TYPES) }).describe("In characters or items."),
]);
export type Condition = z.output<typeof Condition>;

export const Trait = z.object({
  field: z.string().describe("Such as data.address.zip, headers.tenant, routingKey, consumer or version."),
  condition: Condition,
  failed: z.number().describe("How many of the sampled failures meet the condition."),
  succeeded: z.number().describe("How many of the sampled successes do."),
  failedShare: z.number(),
  succeededShare: z.number(),
  strong: z.boolean().describe("The shares are at least 0.7 apart."),
  messageIds: z.array(Id).describe("A few of the failures that meet it."),
});
export type Trait = z.output<typeof Trait>;

export const Traits = z.object({
  group: z.string().describe("The group that was asked for, or else the one with the most dead letters of this cause."),
  failed: z.number().describe("The size of the sample of messages that failed of this cause."),
  succeeded: z.number().describe("The size of the sample of those that succeeded."),
  traits: z.array(Trait).describe("The most telling first. Empty when nothing differs by more than chance would."),
});
export type Traits = z.output<typeof Traits>;
