import { expect, test } from "vitest";
import { judgeOverload, runOverload } from "../../chaos/overload.ts";

test("an overloaded node refuses the excess, stays under 500 MB and still answers", { timeout: 180_000 }, async () => {
  const report = await runOverload({ seconds: 4, console: false });
  expect(judgeOverload(report)).toEqual([]);
});
