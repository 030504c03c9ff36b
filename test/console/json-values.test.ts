import { expect, test } from "vitest";
import { jsonPieces } from "../../components/message/json-values.ts";

test("each value of a body is given with its field, and the pieces join up to the same text", () => {
  const source = '{"a": {"id": 9007199254740993, "e": {}}, "items": [{"sku": "J\\u00fc,"}, [1.0]],\n "z": null}';
  const pieces = jsonPieces(source);
  expect(pieces.map(({ text }) => text).join("")).toBe(source);
  expect(pieces.flatMap(({ field, value }) => (field ? `${field}=${value}` : []))).toEqual([
    "data.a.id=9007199254740993",
    "data.items.sku=Jü,",
    "data.items=1.0",
    "data.z=null",
  ]);
});
