import { mkdtempSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, onTestFinished } from "vitest";

function folderUntil(hook: (remove: () => void) => void, prefix: string) {
  const folder = mkdtempSync(path.join(os.tmpdir(), prefix));
  hook(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** An empty folder that goes with the test. */
export const scratchFolder = (prefix = "glassmq-test-") => folderUntil(onTestFinished, prefix);

/** An empty folder for the tests of a file or suite. It outlasts the `afterAll` hooks that are added later. */
export const suiteFolder = () => folderUntil(afterAll, "glassmq-suite-");
