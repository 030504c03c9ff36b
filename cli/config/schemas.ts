// The API's own schemas, less the fields that a PUT passes over: in a file, a field that does nothing is a mistake.
import { z } from "zod";
import { NewRule } from "../../contract/alerts.ts";
import {
  BindingInput,
  DELAYED_TYPE,
  ExchangeInput,
  MATCH_TYPES,
  PolicyInput,
  QUEUE_TYPES,
  QueueInput,
} from "../../contract/amqp.ts";
import { JsonObject } from "../../contract/amqp-arguments.ts";
import { GroupChange } from "../../contract/groups.ts";
import { ScheduleChange } from "../../contract/schedules.ts";
import { TopicChange } from "../../contract/topics.ts";

function withoutFacts<Shape extends z.ZodRawShape>({ shape }: z.ZodObject<Shape>): z.ZodObject<Shape, z.core.$strict> {
  const settable = Object.entries(shape).filter(([, field]) => !z.globalRegistry.get(field)?.readOnly);
  return z.strictObject(Object.fromEntries(settable) as Shape);
}

const ByName = z
  .any()
  .refine((value) => JsonObject.safeParse(value ?? {}).success, 'must list names, each with a ":" after it');
const List = z.array(z.unknown(), { error: 'must be a list, with "- " before each entry' }).nullish();

export const FileSchema = z.strictObject({ topics: ByName.optional(), alertRules: List });

export const TopicSchema = withoutFacts(TopicChange).extend({
  defaultQueueType: z.enum(QUEUE_TYPES).nullish(),
  groups: ByName.optional(),
  schedules: ByName.optional(),
  policies: ByName.optional(),
  exchanges: ByName.optional(),
  queues: ByName.optional(),
  bindings: List,
});

export const GroupSchema = withoutFacts(GroupChange);
export const ScheduleSchema = withoutFacts(ScheduleChange).required({ cron: true });
export const PolicySchema = withoutFacts(PolicyInput);
export const QueueSchema = withoutFacts(QueueInput).extend({ type: z.enum(QUEUE_TYPES).nullish() });
export const BindingSchema = withoutFacts(BindingInput);

export const ExchangeSchema = withoutFacts(ExchangeInput)
  .refine(
    ({ type, arguments: table }) => type !== DELAYED_TYPE || MATCH_TYPES.some((one) => one === table["x-delayed-type"]),
    {
      path: ["arguments", "x-delayed-type"],
      error: `must be one of ${MATCH_TYPES.join(", ")}`,
    },
  )
  .refine(
    ({ arguments: table }) => !("alternate-exchange" in table) || typeof table["alternate-exchange"] === "string",
    {
      path: ["arguments", "alternate-exchange"],
      error: "must be the name of an exchange",
    },
  );

export const RuleSchema = NewRule.refine(({ kind, threshold }) => kind !== "failure_rate" || (threshold ?? 0) <= 1, {
  path: ["threshold"],
  error: "is a share from 0 to 1, so 5% is 0.05",
}).refine(({ kind, threshold }) => kind !== "release_regressed" || threshold == null, {
  path: ["threshold"],
  error: "does not apply, as the release's verdict decides",
});
