import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { ROOT } from "../support/process.ts";

/** Half of the young generation, in MiB, after many objects have survived it. */
function semiSpaceMibAfter(setUp: string) {
  const program = `
    import { setTimeout as sleep } from "node:timers/promises";
    import { holdYoungGeneration, limitYoungGeneration, semiSpaceBytes } from "./server/young-generation.ts";
    ${setUp}
    const kept = [];
    for (let round = 0; round < 400; round++) {
      kept[round % 40] = Array.from({ length: 15_000 }, (_, index) => ({ index, name: [round] }));
      await sleep(10);
    }
    console.log(semiSpaceBytes() / 2 ** 20);`;
  const options = ["--max-semi-space-size=64", "--import", "tsx", "--input-type=module", "--eval", program];
  return Number(execFileSync(process.execPath, options, { cwd: ROOT, encoding: "utf8" }));
}

// Node.js 26 sizes it by other rules, and to half as much.
test.runIf(Number.parseInt(process.versions.node, 10) < 26)("the young generation stops short of V8's limit", () => {
  const limited = semiSpaceMibAfter("holdYoungGeneration(); limitYoungGeneration();");
  expect(limited).toBeGreaterThan(14);
  expect(limited).toBeLessThan(semiSpaceMibAfter("") * 0.75);
});
