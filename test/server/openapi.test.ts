import { expect, test } from "vitest";
import { sharedBroker } from "../queue/support.ts";

const mq = sharedBroker({ manualUpkeep: true });

const KEYWORDS_OF_3_0 = `$ref additionalProperties allOf default deprecated description enum exclusiveMaximum
  exclusiveMinimum format items maxItems maxLength maxProperties maximum minItems minLength minProperties minimum
  multipleOf nullable pattern properties readOnly required title type uniqueItems`.split(/\s+/);

function keywordsOf(schema: any): string[] {
  if (typeof schema !== "object") return [];
  const { properties = {}, allOf = [], items, additionalProperties } = schema;
  const children = [...Object.values(properties), ...allOf, items, additionalProperties];
  return [...Object.keys(schema), ...children.flatMap(keywordsOf)];
}

test("the schemas of the OpenAPI 3.0 document have no keyword of 3.1, which generators refuse", async () => {
  const { components } = await mq.get("/openapi.json?version=3.0");
  const used = new Set(Object.values(components.schemas).flatMap(keywordsOf));
  expect(used).toContain("nullable");
  expect([...used].filter((keyword) => !KEYWORDS_OF_3_0.includes(keyword))).toEqual([]);
});
