import { defineConfig } from "vitest/config";

/** Short of processor time, its flood passes a node's limit of connections, and those are dropped unanswered. */
const NEEDS_THE_MACHINE = ["test/chaos/overload.long.test.ts"];

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname, "glassmq/client": `${import.meta.dirname}/client/index.ts` } },
  test: {
    projects: [
      { extends: true, test: { name: "together", include: ["test/**/*.test.ts"], exclude: NEEDS_THE_MACHINE } },
      { extends: true, test: { name: "alone", include: NEEDS_THE_MACHINE, sequence: { groupOrder: 1 } } },
    ],
    exclude: process.env.GLASSMQ_TEST_LONG ? [] : ["**/*.long.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    env: { TZ: "America/New_York" },
    // Tests mostly wait for the database, so even two cores keep two files busy.
    maxWorkers: "100%",
    // Loading the broker anew for each file would take a third of the run.
    isolate: false,
    // Limits for a test that hangs, far above what any takes on a busy machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
