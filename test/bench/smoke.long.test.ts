import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { measure } from "../../bench/load.ts";
import { Report } from "../../bench/report.ts";
import type { Open } from "../../bench/system.ts";
import { ROOT } from "../support/process.ts";

test("the benchmark runs GlassMQ beside the one-table queue, and loses nothing", { timeout: 180_000 }, async () => {
  const options = "--scenarios batch,client,latency --peers one-table --seconds 0.2 --rounds 1 --no-console".split(" ");
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "bench/main.ts", ...options], {
    cwd: ROOT,
  });
  for (const scenario of ["batch", "client", "latency"]) {
    expect(stdout).toMatch(new RegExp(`^\\| ${scenario} +\\| GlassMQ against one-table[^|]*\\| [\\d.,]+ ×`, "m"));
  }
  expect(stdout).toMatch(/^\| GlassMQ, [^|]+\| [1-9][\d,]* +\| 0 +\| 0 +\| 0 /m);
});

test("a queue that loses one message and repeats another is caught", async () => {
  let publishes = 0;
  const faulty: Open = async (run) => ({
    async publish(bodies) {
      await new Promise(setImmediate);
      run.handle(++publishes === 1 ? [bodies[0]!, bodies[0]!] : bodies);
      run.acked(bodies.length);
    },
    close: async () => {},
  });
  const report = new Report();
  await measure(
    faulty,
    { producers: 1, size: 2, consumers: 1, take: 2, backlogged: true },
    report.track("faulty"),
    0.01,
  );
  expect(report.toJSON()).toMatchObject({ accounts: [{ lost: 1, doubled: 1, errors: 0 }] });
  expect(report.faultless).toBe(false);
});
