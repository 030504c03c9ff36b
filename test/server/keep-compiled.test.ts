import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { NO_IDLE_COLLECTION } from "../../server/keep-compiled.ts";

test("this Node.js has the flag that spares an idle node its collections", () => {
  const name = NO_IDLE_COLLECTION.replace(/^--(no-)?|=.*/g, "");
  expect(execFileSync(process.execPath, ["--v8-options"], { encoding: "utf8" })).toContain(`--${name} (`);
});
