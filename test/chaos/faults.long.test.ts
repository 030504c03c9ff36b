import { expect, test } from "vitest";
import { runFaults } from "../../chaos/run-faults.ts";
import { GROUP, ONE_ADDRESS, PAIR, type Setup } from "../../chaos/setups.ts";

// `npm run chaos` also times the recovery. Here service only has to come back, as the machine may be busy.
test.for<Setup<any>>([PAIR, ONE_ADDRESS, GROUP])(
  "two nodes on $title lose nothing, keep order and count exactly through every fault",
  { timeout: 400_000 },
  async (setup) => {
    const faults = Object.keys(setup.faults);
    const report = await runFaults(setup, { seed: 1, faults, rounds: 1, watchMs: 200 });
    expect(report.outcomes.map(({ fault }) => fault).sort()).toEqual(faults.sort());
    expect(report.confirmed).toBeGreaterThan(0);
    expect(report.overAmqp.confirmed).toBeGreaterThan(0);
    expect(report.violations).toEqual([]);
    expect(report.errors).toEqual([]);
  },
);
