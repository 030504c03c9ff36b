import { expect, test } from "vitest";
import { buildGraph } from "../../components/amqp/graph.ts";

test.each([
  ["x-delayed-message", []],
  ["direct", ["paid"]],
])("only a delayed exchange matches by its x-delayed-type: %s", (type, labels) => {
  const exchange = { name: "orders", type, arguments: { "x-delayed-type": "fanout" }, alternate: null, bindings: 1 };
  const binding = {
    source: "orders",
    destinationType: "queue",
    destination: "mail",
    routingKey: "paid",
    arguments: {},
  };
  const topology: any = { exchanges: [exchange], queues: [], bindings: [binding] };
  expect(buildGraph(topology, undefined, "").edges).toMatchObject([{ labels }]);
});
