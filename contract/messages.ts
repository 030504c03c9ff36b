import { z } from "zod";
import { FreeName } from "./amqp.ts";
import { AmqpProperties } from "./amqp-properties.ts";
import { DELAY_LEVELS_MS, LIMITS } from "./limits.ts";
import { HALF_SURROGATE, Headers, Id, integer, Key, KeyInput, list, Time, TimeInput } from "./values.ts";

/** One message as it is published. The API replaces a JSON `data`, and a numeric key, by its source text first. */
export const NewMessage = z
  .strictObject({
    data: z.unknown().optional().describe("A string, or any JSON value, which is kept as its source text."),
    dataBase64: z.string().nullish(),
    contentType: Key.nullish(),
    headers: Headers.nullish(),
    key: Key.nullish(),
    routingKey: Key.nullish(),
    exchange: Key.nullish().describe(
      'Routes it through this AMQP exchange, unless `onlyGroups` is given. "" is the default one.',
    ),
    properties: AmqpProperties.nullish(),
    onlyGroups: list(FreeName, 1, LIMITS.groupsPerTopic).nullish(),
    orderKey: Key.nullish(),
    dedupKey: Key.nullish(),
    delayMs: integer(0, LIMITS.delayMs).nullish(),
    deliverAt: TimeInput.nullish(),
    delayLevel: integer(1, DELAY_LEVELS_MS.length).nullish(),
    ttlMs: integer(1, LIMITS.delayMs).nullish(),
    maxRetries: integer(0, LIMITS.maxRetries).nullish(),
    priority: integer(0, LIMITS.priority).nullish().describe("Higher goes first. 0 unless given."),
    fairKey: Key.nullish().describe("Within a priority, a group hands out the fair keys in turn."),
  })
  .check(({ value, issues }) => {
    const refuse = (message: string, ...path: string[]): number =>
      issues.push({ code: "custom", input: value, message, path });
    if ((value.data == null) === (value.dataBase64 == null)) refuse("needs exactly one of data and dataBase64");
    if (typeof value.data === "string" && !value.data.isWellFormed()) refuse(HALF_SURROGATE, "data");
    if (Number(value.delayMs != null) + Number(value.deliverAt != null) + Number(value.delayLevel != null) > 1) {
      refuse("takes only one of delayMs, deliverAt and delayLevel");
    }
  });
export type NewMessage = z.output<typeof NewMessage>;
export type NewMessageInput = z.input<typeof NewMessage>;

export const NewMessages = z.strictObject({ messages: list(NewMessage, 1, LIMITS.batch) });

export const Published = z.object({
  id: Id,
  duplicate: z.boolean(),
  cancelled: z.literal(true).optional().describe("On a duplicate whose first message was cancelled in every group."),
  deleted: z.literal(true).optional().describe("On a duplicate whose first message has been deleted."),
  dropped: z.literal(true).optional().describe('Its exchange routed it nowhere, so it was not stored. Its id is "0".'),
  groups: z.number().describe("How many groups got a delivery."),
  partition: z.number().optional(),
  offset: z.string().optional(),
});
export type Published = z.output<typeof Published>;

export const Cancel = z.strictObject({
  key: KeyInput,
  freeDedupKey: z.boolean().nullish().describe("Let the dedupKey of each cancelled message be used again."),
});
export type Cancel = z.output<typeof Cancel>;

export const Reschedule = z
  .strictObject({ key: KeyInput, delayMs: integer(0, LIMITS.delayMs).nullish(), deliverAt: TimeInput.nullish() })
  .refine(
    ({ delayMs, deliverAt }) => (delayMs == null) !== (deliverAt == null),
    "needs exactly one of delayMs and deliverAt",
  );
export type Reschedule = z.output<typeof Reschedule>;

/** A stored message. Fields that the publisher left out are absent. */
export const Message = z.object({
  id: Id,
  topic: z.string(),
  publishedAt: Time,
  data: z.string().optional(),
  dataBase64: z.string().optional(),
  contentType: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  key: z.string().optional(),
  routingKey: z.string().optional(),
  exchange: z.string().optional(),
  properties: z.record(z.string(), z.string()).optional().describe("Its other AMQP properties, as text."),
  onlyGroups: z.array(z.string()).optional(),
  orderKey: z.string().optional(),
  dedupKey: z.string().optional(),
  deliverAt: Time.optional().describe("When a delayed message is first due."),
  ttlMs: z.number().optional(),
  maxRetries: z.number().optional(),
  priority: z.number().optional(),
  fairKey: z.string().optional(),
  partition: z.number().optional(),
  offset: z.string().optional(),
});
export type Message = z.output<typeof Message>;
