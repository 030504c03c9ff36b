import { z } from "zod";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** The contract says `number` for the fields of an answer. Those with these names are always whole. */
const WHOLE_NUMBERS = new Set(
  `applied attempt attempts backlog blocked bytes cancelled connectionId consumers count counted
  dataBytes dead died distinct durationMs failed failures generation groups higher historyLength
  ignored inFlight indexBytes keptForMs lag leaseMs matchingRows maxInFlight maxRetries moreAttention
  moreGroups oldestPendingMs omittedAttempts open otherKeys partition pending pid priority processing
  published rescheduled retries retrying rows scheduled size skipped stepMs stranded succeeded tooLate
  topicCount total trend trendStepMs tryFirst ttlMs waiting`.split(/\s+/),
);

/** Replaces each schema directly inside `schema`. The callback also gets the name of the field that it describes. */
export function mapChildren(schema: JsonSchema, change: (child: JsonSchema, field?: string) => JsonSchema): JsonSchema {
  const { properties, items, additionalProperties, anyOf, oneOf } = schema;
  const mapped = { ...schema };
  if (properties) {
    const fields = Object.entries(properties).map(([field, child]) => [field, change(child as JsonSchema, field)]);
    mapped.properties = Object.fromEntries(fields);
  }
  if (typeof items === "object") mapped.items = change(items as JsonSchema);
  if (typeof additionalProperties === "object") mapped.additionalProperties = change(additionalProperties);
  if (anyOf) mapped.anyOf = anyOf.map((child) => change(child));
  if (oneOf) mapped.oneOf = oneOf.map((child) => change(child));
  return mapped;
}

export function typesOf({ type }: JsonSchema): string[] {
  return [type ?? []].flat();
}

/** Generators make a class of each union, so unions within unions are merged, and "or null" becomes a list of types. */
function withFlatUnion(schema: JsonSchema): JsonSchema {
  const { anyOf, ...rest } = schema;
  if (!anyOf) return schema;
  const all = anyOf.flatMap((member): JsonSchema[] => member.anyOf ?? [member]);
  const members = all.filter(({ type }) => type !== "null");
  if (members.length === all.length) return { ...rest, anyOf: members };
  const [only] = members;
  if (members.length > 1 || !only?.type || only.title || only.enum) {
    return { ...rest, anyOf: [...members, { type: "null" }] };
  }
  return { ...only, ...rest, type: [...new Set([...typesOf(only), "null"])] as never };
}

function refined(given: JsonSchema, field = ""): JsonSchema {
  const schema = withFlatUnion(mapChildren(given, (child, name) => refined(child, name ?? field)));
  const types = typesOf(schema);
  // A field that takes a string or a number is a time in epoch milliseconds, or an offset.
  if (!types.includes("number") || !(WHOLE_NUMBERS.has(field) || types.includes("string"))) {
    const isLong = types.includes("integer") && (schema.maximum ?? Number.POSITIVE_INFINITY) >= 2 ** 31;
    return isLong ? { ...schema, format: "int64" } : schema;
  }
  const type = types.map((each) => (each === "number" ? "integer" : each));
  if (types.includes("string")) return { ...schema, type: type as never };
  return { ...schema, type: (type.length === 1 ? type[0] : type) as never, format: "int64" };
}

/** The JSON Schema of what goes in or comes out. A schema that `names` knows gets that name as its `title`. */
export function toJsonSchema(
  schema: z.ZodType,
  io: "input" | "output",
  names: ReadonlyMap<unknown, string> = new Map(),
): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override: ({ zodSchema, jsonSchema }) => {
      if (names.has(zodSchema)) jsonSchema.title = names.get(zodSchema);
      // Generators paste a pattern into a quoted string.
      if (jsonSchema.pattern) jsonSchema.pattern = jsonSchema.pattern.replaceAll('"', "\\x22");
      // Later releases may add fields to an answer.
      if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return refined(converted);
}
