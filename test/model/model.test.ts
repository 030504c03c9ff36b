import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ACTIONS, DEAD_REASONS, STATES } from "../../contract/states.ts";
import { testBroker } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import type { Settings } from "./model.ts";
import { NOTHING_TO_DO, Session } from "./session.ts";

// For a longer search: GLASSMQ_MODEL_SEED=7 GLASSMQ_MODEL_RUNS=500 npx vitest run test/model
const SEED = Number(process.env.GLASSMQ_MODEL_SEED ?? 1);
const RUNS = Number(process.env.GLASSMQ_MODEL_RUNS ?? 20);
/** Ends the shrinking of a failure in time to report it. */
const LIMIT_MS = 60_000 + RUNS * 10_000;

const mostly = <Value>(usual: Value, ...others: Value[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 2 }, fc.constantFrom(...others));
const maybe = <Value>(...values: Value[]) => mostly<Value | undefined>(undefined, ...values);
const index = fc.nat(11);

const settings: fc.Arbitrary<Settings> = fc.record({
  region: mostly<string | null>(null, "eu"),
  maxRetries: fc.nat(2),
  backoff: fc.constantFrom("fixed", "linear", "exponential"),
  ttlMs: mostly<number | null>(null, 6000),
  maxLength: mostly<number | null>(null, 2, 4),
  overflow: fc.constantFrom("dead-letter", "reject"),
  onOrderedDead: fc.constantFrom("continue", "block"),
  maxInFlight: mostly<number | null>(null, 3),
});

const fields = fc.record({
  key: maybe("k1", "k2"),
  routingKey: fc.constantFrom("order.eu", "order.eu", "order.us", undefined),
  orderKey: fc.constantFrom(undefined, undefined, "a", "a", "b"),
  dedupKey: maybe("d1", "d2"),
  delayMs: maybe(1000, 4000),
  ttlMs: maybe(2000, 7000),
  maxRetries: maybe(0, 3),
  priority: maybe(1, 9),
});

/** Long enough to be stored as a run. */
const plainBatch = fc.array(fc.record({ key: maybe("k1"), routingKey: fc.constant("order.eu") }), {
  minLength: 8,
  maxLength: 10,
});

/** A call of one of the session's methods, as data, so that a shrunk case prints as a script. */
function call(weight: number, method: keyof Session | "wait", ...values: fc.Arbitrary<unknown>[]) {
  return { weight, arbitrary: fc.tuple(fc.nat(1), fc.constant(method), ...values) };
}

const step = fc.oneof(
  call(5, "publish", fc.array(fields, { minLength: 1, maxLength: 4 })),
  call(1, "publish", plainBatch),
  call(7, "pull", index, fc.integer({ min: 1, max: 4 }), mostly(false, false, true)),
  call(
    12,
    "ack",
    index,
    mostly(false, true),
    fc.constantFrom("success", "retry", "retry", "dead", "release"),
    maybe(0, 1500),
  ),
  call(1, "extend", index, mostly(false, true), fc.constantFrom(1000, 9000)),
  call(2, "wait", fc.constantFrom(998, 999, 1999, 4999, 9000)),
  call(
    6,
    "act",
    fc.constantFrom(...ACTIONS),
    index,
    fc.record({ fitting: mostly(true, false), inGroup: fc.boolean(), named: fc.boolean() }),
  ),
  call(1, "cancelKey", fc.constantFrom("k1", "k2")),
  call(2, "preview", fc.constantFrom("redrive", ...ACTIONS), maybe("succeeded", "dead", "cancelled")),
  call(2, "confirm"),
);

test("under random traffic and actions on two nodes, each delivery is in the one state that the model has", {
  timeout: LIMIT_MS + 30_000,
}, async () => {
  const first = await testBroker({ manualUpkeep: true, clock: new StoppedClock() });
  onTestFinished(() => first.stop());
  const nodes = [first, await first.addNode()];
  const seen = new Set<string>();

  const groups = fc.array(settings, { minLength: 1, maxLength: 3 });
  const script = fc.array(step, { maxLength: 100, size: "max" });
  await fc.assert(
    fc.asyncProperty(groups, script, async (groupSettings, steps) => {
      const session = new Session(first, groupSettings, seen);
      await session.open();
      try {
        for (const [node, method, ...values] of steps) {
          session.node = nodes[node]!;
          const result = method !== "wait" && (await (session[method] as (...values: unknown[]) => unknown)(...values));
          if (result === NOTHING_TO_DO) continue;
          await session.passAndCompare(method === "wait" ? (values[0] as number) : 1);
        }
        await session.compareRecords();
      } finally {
        await session.close();
      }
    }),
    {
      seed: SEED,
      numRuns: RUNS,
      includeErrorInReport: true,
      interruptAfterTimeLimit: LIMIT_MS,
      markInterruptAsFailure: true,
    },
  );
  const kinds = [
    ...STATES.filter((state) => state !== "dead"),
    ...DEAD_REASONS,
    ...ACTIONS,
    "stale",
    "duplicate",
    "refused",
    "operation",
  ];
  expect(kinds.filter((kind) => !seen.has(kind))).toEqual([]);
});
