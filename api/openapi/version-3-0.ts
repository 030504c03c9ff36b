import { type JsonSchema, mapChildren, typesOf } from "./json-schema.ts";

/**
 * The same schema for generators that read only OpenAPI 3.0. Those also make broken code from unions. So a union of
 * plain types becomes a string, which every such field takes, and any other union becomes "any value".
 */
export function toVersion30(given: JsonSchema): JsonSchema {
  const {
    anyOf,
    oneOf,
    const: constant,
    propertyNames: _,
    contentEncoding: __,
    type: ___,
    ...schema
  } = mapChildren(given, toVersion30);
  if (schema.$ref) return { $ref: schema.$ref };
  const members = anyOf ?? oneOf;
  if (members) {
    const [only, ...others] = members.filter((member) => !isNull(member));
    const nullable = members.some(isNull);
    if (!only || others.length > 0) return { ...schema, nullable: true };
    const values = only.enum && nullable ? { enum: [...only.enum, null] } : {};
    return { ...(only.$ref ? { allOf: [only] } : only), ...values, ...schema, nullable };
  }
  const types = typesOf(given).filter((type) => type !== "null");
  const nullable = types.length === 0 || typesOf(given).includes("null");
  return {
    ...(types.length > 0 && { type: (types.length > 1 ? "string" : types[0]) as never }),
    ...schema,
    ...(typeof schema.exclusiveMinimum === "number" && { minimum: schema.exclusiveMinimum, exclusiveMinimum: true }),
    ...(typeof constant === "string" && { enum: [constant] }),
    ...(nullable && { nullable }),
  };
}

function isNull(schema: JsonSchema): boolean {
  return schema.nullable === true && Object.keys(schema).length === 1;
}
