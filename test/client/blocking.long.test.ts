import { afterAll, expect, test } from "vitest";
import { testBroker } from "../support/broker.ts";
import { runsOfBlocking } from "./blocking/run.ts";

const broker = await testBroker();
afterAll(broker.stop);

test("handlers of many subscriptions that block the event loop each run once", async () => {
  expect(await runsOfBlocking(broker, "at once", 2, 8)).toBe(16);
});

test("blocking that no handler's end interrupts costs one attempt, and then a thread keeps the leases", async () => {
  const [betweenTimers, overLease] = await Promise.all([
    runsOfBlocking(broker, "between timers", 8),
    runsOfBlocking(broker, "for longer than the lease", 1),
  ]);
  expect(betweenTimers).toBeLessThanOrEqual(16);
  expect(overLease).toBeLessThanOrEqual(2);
});
