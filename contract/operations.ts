import { z } from "zod";
import { FreeName } from "./amqp.ts";
import { FilterBody } from "./filter.ts";
import { LIMITS } from "./limits.ts";
import { FailureFacts } from "./look/deliveries.ts";
import { ACTIONS, STATES } from "./states.ts";
import { Id, integer, list, Time } from "./values.ts";

export const OperationState = z.enum(["preparing", "draft", "running", "paused", "done", "cancelled"]);
export type OperationState = z.output<typeof OperationState>;

const RATE_RANGE = "must be a number from 0.001 to 1000000";

const Rate = z.number({ error: RATE_RANGE }).min(0.001, RATE_RANGE).max(1e6, RATE_RANGE);

export const RateChange = z.strictObject({ ratePerSecond: Rate.nullable().describe("Null for no limit.") });

export const Pace = z.strictObject({
  ratePerSecond: Rate.nullish(),
  tryFirst: integer(1, 1e9).nullish().describe("Pause after applying this many."),
});
export type Pace = z.output<typeof Pace>;

export const NamedDelivery = z.strictObject({
  id: Id,
  group: FreeName.nullish().describe("Left out, every group where the action applies."),
  state: z.enum(STATES).nullish().describe("Skip it unless it is in this state."),
});
export type NamedDelivery = z.output<typeof NamedDelivery>;

export const NewOperation = z
  .strictObject({
    action: z.enum(ACTIONS),
    filter: FilterBody.nullish(),
    deliveries: list(NamedDelivery, 1, LIMITS.batch).nullish(),
    ...Pace.shape,
    start: z.boolean().nullish().describe("Without it the operation is a draft, and changes nothing."),
  })
  .check(({ value, issues }) => {
    const refuse = (message: string, ...path: string[]): number =>
      issues.push({ code: "custom", input: value, message, path });
    if ((value.filter == null) === (value.deliveries == null)) refuse("needs exactly one of filter and deliveries");
    else if (value.filter && value.filter.topic == null) refuse("is required in an operation", "filter", "topic");
  });
export type NewOperation = z.output<typeof NewOperation>;

export const Outcomes = z
  .object({ succeeded: z.number(), dead: z.number(), cancelled: z.number(), open: z.number() })
  .describe("For retry and redrive, how each delivery first finished afterwards. All 0 for other actions.");
export type Outcomes = z.output<typeof Outcomes>;

export const Operation = z.object({
  id: Id,
  action: z.enum(ACTIONS),
  state: OperationState,
  topics: z.array(z.string()),
  filter: z
    .record(z.string(), z.union([z.string(), z.boolean()]))
    .nullable()
    .describe("As GET /deliveries takes it. Null when the deliveries were listed."),
  ratePerSecond: z.number().nullable(),
  tryFirst: z.number().nullable(),
  total: z.number().describe("The size of the set. It grows while the state is preparing."),
  applied: z.number(),
  skipped: z.number(),
  ignored: z.number().describe("How many of a filter's set had a cause that was marked as ignored."),
  outcomes: Outcomes,
  createdBy: z.string(),
  startedBy: z.string().nullable(),
  createdAt: Time,
  startedAt: Time.nullable(),
  finishedAt: Time.nullable(),
});
export type Operation = z.output<typeof Operation>;

export const SampledDelivery = z.object({
  id: Id,
  topic: z.string(),
  group: z.string(),
  key: z.string().nullable(),
  preview: z.string().nullable().describe("Null for bytes, and for a caller who may not see bodies."),
  ...FailureFacts.shape,
});
export type SampledDelivery = z.output<typeof SampledDelivery>;

export const OperationReceipt = Operation.extend({
  sample: z.array(SampledDelivery).describe("The first few of the set that still exist."),
  suggestedRatePerSecond: z
    .number()
    .nullable()
    .describe("For a retry or redrive that has not ended: the recent pace of its slowest group, if it has one."),
});
export type OperationReceipt = z.output<typeof OperationReceipt>;
