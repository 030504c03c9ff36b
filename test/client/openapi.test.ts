import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { openApiDocument } from "../../api/openapi.ts";
import { groupPath, testBroker, topicPath } from "../support/broker.ts";

const broker = await testBroker();
afterAll(broker.stop);

const document = JSON.parse(JSON.stringify(openApiDocument(broker.url)));
const operations = Object.values<any>(document.paths).flatMap((path) => Object.values<any>(path));
const operation = (name: string) => operations.find(({ operationId }) => operationId === name);

test("every object is a named schema, and every reference leads to one", () => {
  expect(JSON.stringify(document.paths)).not.toContain('"properties"');
  const names = [...JSON.stringify(document).matchAll(/#\/components\/schemas\/(\w+)/g)].map(([, name]) => name!);
  expect(names).toEqual(expect.arrayContaining(["NewMessage", "LeasedDelivery", "Ack", "Group", "Problem"]));
  expect(names.filter((name) => !document.components.schemas[name])).toEqual([]);
});

test("a body is required where the route cannot do without, and downloads have their own content types", () => {
  expect(["publish", "ack", "pull"].map((name) => operation(name).requestBody.required)).toEqual([true, true, false]);
  const types = (name: string) => Object.keys(operation(name).responses[200].content);
  expect(types("getMessageBody")).toEqual(["application/octet-stream"]);
  expect(types("exportDeliveries")).toEqual(["application/x-ndjson", "text/csv"]);
});

test("counts are integers, rates are not, and query parameters have the type that they are read as", () => {
  const { LeasedDelivery, Counts, Group } = document.components.schemas;
  const fields = [LeasedDelivery.properties.attempt, Counts.properties.dead, Group.properties.jitter];
  expect(fields.map(({ type }) => type)).toEqual(["integer", "integer", "number"]);
  const types = Object.fromEntries(operation("listDeliveries").parameters.map((p: any) => [p.name, p.schema.type]));
  expect(types).toMatchObject({ limit: "integer", unrouted: "boolean", from: "string", archived: "string" });
});

test("real answers fit their schemas", async () => {
  const [id] = await broker.publish("orders", { data: 1 }, { data: 2 }, { data: 3, delayMs: 60_000 });
  const [first, ...rest] = await broker.pull("orders", "stock", { consumer: "stock-1", version: "1" });
  await broker.ack([first], "dead", { error: "no SKU" });
  await broker.ack(rest);
  await broker.post("/releases", { name: "1.1" });
  await broker.advance(61_234);
  const paths = {
    getTopic: topicPath("orders"),
    getMessage: `/messages/${id}`,
    listConsumers: `${groupPath("orders", "stock")}/consumers`,
    listDeliveries: "/deliveries?topic=orders",
    listErrors: "/errors",
    listReleases: "/releases",
    getOverview: "/overview",
    getGroupSeries: `${groupPath("orders", "stock")}/series`,
    getHealth: "/health",
  };
  for (const [name, path] of Object.entries(paths)) {
    const { schema } = operation(name).responses[200].content["application/json"];
    const whole = JSON.stringify({ ...schema, $defs: document.components.schemas }).replaceAll(
      "components/schemas",
      "$defs",
    );
    expect(z.fromJSONSchema(JSON.parse(whole)).safeParse(await broker.get(path)).error?.issues, name).toBeUndefined();
  }
});
