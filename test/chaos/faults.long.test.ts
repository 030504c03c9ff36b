import { expect, test } from "vitest";
import { FAULT_NAMES } from "../../chaos/faults.ts";
import { runFaults } from "../../chaos/run-faults.ts";

// `npm run chaos` also times the recovery. Here service only has to come back, as the machine may be busy.
test("two nodes lose nothing, keep order and count exactly through every fault", { timeout: 400_000 }, async () => {
  const report = await runFaults({ seed: 1, faults: FAULT_NAMES, rounds: 1, watchMs: 200 });
  expect(report.outcomes.map(({ fault }) => fault).sort()).toEqual([...FAULT_NAMES].sort());
  expect(report.confirmed).toBeGreaterThan(0);
  expect(report.violations).toEqual([]);
  expect(report.errors).toEqual([]);
});
