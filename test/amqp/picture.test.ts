import fc from "fast-check";
import { expect, test } from "vitest";
import { argumentLines, readArgumentLines } from "../../components/amqp/argument-lines.ts";
import { buildGraph } from "../../components/amqp/graph.ts";
import { layOut } from "../../components/amqp/layout.ts";

test("a binding's arguments come back from their lines with the same types", () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 1 })), (given) => {
      const table = JSON.parse(JSON.stringify(given));
      expect(readArgumentLines(argumentLines(table).join("\n"))).toEqual({ table });
    }),
    { seed: 3 },
  );
  expect(readArgumentLines(" tier = 1\r\n\r\n地区：华东\nzip: 007\nat: 09:30\nversion: 1.10").table).toEqual({
    tier: 1,
    地区: "华东",
    zip: "007",
    at: "09:30",
    version: "1.10",
  });
  expect(readArgumentLines("a: 1\nnonsense").badLine).toBe("nonsense");
});

test("no two boxes of the picture overlap, whatever cycles the exchanges have", () => {
  const name = fc.constantFrom(..."abcd", "e".repeat(30), "f".repeat(255));
  const binding = fc.record({
    source: name,
    destination: name,
    destinationType: fc.constantFrom("queue" as const, "exchange" as const),
  });
  fc.assert(
    fc.property(fc.array(binding, { maxLength: 20 }), (ends) => {
      const bindings = ends.map((one, index) => ({ ...one, id: `${index}`, routingKey: "k", arguments: {} }));
      const graph = buildGraph({ exchanges: [], queues: [], bindings }, undefined, "");
      const { nodes, edges, height } = layOut(graph.nodes, graph.edges);
      expect([nodes.length, edges.length]).toEqual([graph.nodes.length, graph.edges.length]);
      for (const a of nodes) {
        expect(a.y + a.height).toBeLessThanOrEqual(height);
        const beside = nodes.filter((b) => a.y < b.y + b.height && b.y < a.y + a.height);
        expect(beside.filter((b) => a.x < b.x + b.width && b.x < a.x + a.width)).toEqual([a]);
      }
    }),
    { seed: 5 },
  );
});
