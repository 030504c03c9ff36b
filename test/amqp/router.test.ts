import fc from "fast-check";
import { expect, test } from "vitest";
import { Router } from "../../broker/engine/exchanges/router.ts";
import { missedBy } from "../../contract/routing.ts";
import { type Exchange, identified } from "../../domain/amqp/exchange.ts";
import { table } from "./raw-client.ts";

const RUNS = { seed: 7, numRuns: 200 };

function routerWith(...exchanges: [string, Exchange["type"], object?][]) {
  const router = new Router();
  for (const [name, type, args] of exchanges) {
    const flags = { durable: true, autoDelete: false, internal: false };
    router.putExchange({ name, type, ...flags, arguments: table(args), alternate: null, policy: null });
  }
  return {
    router,
    bind(source: string, destination: string, routingKey = "", args = {}) {
      const destinationType = router.exchange(destination) ? "exchange" : "queue";
      const binding = identified({ source, destinationType, destination, routingKey, arguments: table(args) });
      router.addBinding(binding);
      return binding;
    },
    route: (exchange: string, key: string, headers = {}) =>
      router.route(exchange, { routingKeys: [key], headers: table(headers) }).queues,
  };
}

const dotted = (...words: string[]) =>
  fc.array(fc.constantFrom(...words), { maxLength: 5 }).map((all) => all.join("."));
const values = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("1", "2"));

test("the indexes agree with trying each binding, also after removals", () => {
  const binding = fc.record({
    pattern: dotted("a", "b", "", "*", "#"),
    headers: fc.record({ match: fc.constantFrom("all" as const, "any" as const), values }),
    removed: fc.boolean(),
  });
  fc.assert(
    fc.property(
      fc.array(binding, { maxLength: 30, size: "max" }),
      dotted("a", "b", "", "#"),
      values,
      (all, key, headers) => {
        const { router, bind, route } = routerWith(["t", "topic"], ["h", "headers"]);
        const made = all.map(({ pattern, headers: { match, values } }, index) => [
          bind("t", `${index}`, pattern),
          bind("h", `${index}`, "", { "x-match": match, ...values }),
        ]);
        for (const { id } of made.filter((_, index) => all[index]!.removed).flat()) router.removeBinding(id);
        const kept = [...all.entries()].filter(([, { removed }]) => !removed);
        const names = (matching: typeof kept) => new Set(matching.map(([index]) => `${index}`));
        const byKey = kept.filter(([, { pattern }]) => !missedBy({ routingKeys: [pattern] }, key));
        const byHeaders = kept.filter(([, one]) => !missedBy({ headers: one.headers }, "", headers));
        expect(new Set(route("t", key).keys())).toEqual(names(byKey));
        expect(new Set(route("h", key, headers).keys())).toEqual(names(byHeaders));
      },
    ),
    RUNS,
  );
});

test("a pattern of many hashes is matched without backtracking", () => {
  const { bind, route } = routerWith(["t", "topic"]);
  bind("t", "q", `${"#.a.".repeat(60)}b`);
  expect(route("t", "a.".repeat(127)).size).toBe(0);
  expect(route("t", `${"a.".repeat(127)}b`).size).toBe(1);
});

test("a queue waits for x-delay only if every way to it passes a delayed exchange", () => {
  const delayed: [string, Exchange["type"], object] = ["later", "x-delayed-message", { "x-delayed-type": "fanout" }];
  const { bind, route } = routerWith(["start", "fanout"], ["shared", "fanout"], delayed);
  bind("start", "shared");
  bind("start", "later");
  bind("later", "shared");
  bind("later", "slow");
  bind("shared", "quick");
  expect(Object.fromEntries(route("start", ""))).toEqual({ slow: true, quick: false });
  expect(Object.fromEntries(route("later", ""))).toEqual({ slow: true, quick: true });
});
