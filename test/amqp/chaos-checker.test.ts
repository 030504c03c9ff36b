import { expect, test } from "vitest";
import { findAmqpViolations } from "../../chaos/amqp-checker.ts";

/** Two messages were confirmed. A body with a star came marked as redelivered. */
function kindsFor(bodies: string[], counts: Record<string, number> = { succeeded: 2 }) {
  const delivered = bodies.map((body) => ({
    queue: "q",
    connection: 1,
    body: body.replace("*", ""),
    redelivered: body.endsWith("*"),
  }));
  const sent = new Map([
    ["0.1", 1],
    ["0.2", 1],
  ]);
  const ledger = { queues: ["q"], orderedQueue: "q", sent, confirmed: new Set(sent.keys()), delivered };
  return findAmqpViolations(ledger, { q: counts }).map(({ kind }) => kind);
}

test("the chaos check of AMQP allows marked redeliveries, and finds each kind of fault", () => {
  expect(kindsFor(["0.1", "0.2", "0.1*"])).toEqual([]);
  expect(kindsFor(["0.1"])).toEqual(["lost"]);
  expect(kindsFor(["0.1", "0.2", "0.2"])).toEqual(["came back"]);
  expect(kindsFor(["0.2", "0.1"])).toEqual(["out of order"]);
  expect(kindsFor(["0.1", "0.2", "0.3"])).toEqual(["altered"]);
  expect(kindsFor(["0.1", "0.2"], { succeeded: 2, dead: 1 })).toEqual(["wrong count"]);
});
