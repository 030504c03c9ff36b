import { z } from "zod";
import { FreeName } from "./amqp.ts";
import { readDeliveryList } from "./delivery-list.ts";
import { FieldPath, SEARCH_VALUE_BYTES } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { DEAD_REASONS, type DeadReason, STATES, type State } from "./states.ts";
import { Id, Key, Name, QueryBoolean, TimeInput, text } from "./values.ts";

export const OPERATION_OUTCOMES = ["open", "succeeded", "dead", "cancelled", "applied", "skipped", "waiting"] as const;

export const Fingerprint = z.string().regex(/^[\w-]{1,32}$/, "must be a fingerprint, as GET /errors lists them");

/** Which deliveries. Every field that is present must hold. Times are epoch milliseconds. */
export interface DeliveryFilter {
  topic?: string;
  group?: string;
  state?: State;
  deadReason?: DeadReason;
  key?: string;
  error?: string;
  errorDigest?: string;
  ignored?: boolean;
  text?: string;
  field?: string;
  equals?: string;
  only?: string;
  except?: string;
  from?: number;
  to?: number;
  lastAttemptFrom?: number;
  lastAttemptTo?: number;
  version?: string;
  operation?: string;
  outcome?: (typeof OPERATION_OUTCOMES)[number];
  /** False if left out, except with `operation`, whose deliveries count wherever they are now. */
  archived?: boolean | "any";
}

const DeliveryList = text(LIMITS.batch * 128).refine(
  (list) => (readDeliveryList(list)?.length ?? Number.POSITIVE_INFINITY) <= LIMITS.batch,
  `must be up to ${LIMITS.batch} ids, each with or without a group, such as 41:stock,42`,
);

/** In a JSON body, a whole number or a boolean stands for its text. */
export const Equals = z.preprocess(
  (value) => (Number.isSafeInteger(value) || typeof value === "boolean" ? String(value) : value),
  text(SEARCH_VALUE_BYTES),
) as z.ZodType<string, string>;

const fields = {
  topic: Name,
  group: FreeName,
  state: z.enum(STATES),
  deadReason: z.enum(DEAD_REASONS),
  key: Key,
  error: Fingerprint.describe("The fingerprint of the last error."),
  text: text(1024)
    .min(1, "must not be empty")
    .describe("Found anywhere in the body, as it stands or as JSON escapes it."),
  field: FieldPath.describe("With `equals`. A path such as data.customer.id or headers.tenant."),
  equals: Equals.describe("The whole value of `field`."),
  errorDigest: z
    .string()
    .regex(/^[\da-f]{16}$/, "must be 16 hexadecimal digits, as a cause's texts list them")
    .describe("The start of the SHA-256 of the last error's whole text."),
  ignored: QueryBoolean.describe("Whether the cause of the last error is marked as ignored."),
  only: DeliveryList.describe("These deliveries alone, such as 41:stock,42. A group is percent-encoded."),
  except: DeliveryList.describe("All but these deliveries."),
  from: TimeInput.describe("Published at or after."),
  to: TimeInput.describe("Published before."),
  lastAttemptFrom: TimeInput,
  lastAttemptTo: TimeInput,
  version: Key.describe("Of the last consumer."),
  operation: Id,
  outcome: z.enum(OPERATION_OUTCOMES),
  archived: z.union([z.literal("any"), QueryBoolean], { error: "must be true, false or any" }),
};

/** The filter in a query string. Add a route's own parameters with `.extend`, then `.check(checkFilter)`. */
export const FilterQuery = z.strictObject(fields).partial();
export type FilterQueryInput = z.input<typeof FilterQuery>;

const NEEDS = { outcome: "operation", field: "equals", equals: "field" } as const;

export function checkFilter({
  value,
  issues,
}: z.core.ParsePayload<{ [Field in keyof DeliveryFilter]?: unknown }>): void {
  for (const [field, needed] of Object.entries(NEEDS)) {
    if (value[field as keyof typeof NEEDS] != null && value[needed] == null)
      issues.push({ code: "custom", input: value, path: [field], message: `needs "${needed}" as well` });
  }
}

function withoutNulls(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([name, field]) => field !== null || !(name in fields)));
}

/** The filter in a JSON body, where null means left out. */
export const FilterBody = z.preprocess(withoutNulls, FilterQuery.check(checkFilter)) as z.ZodType<
  DeliveryFilter,
  { [Field in keyof FilterQueryInput]?: FilterQueryInput[Field] | null }
>;
