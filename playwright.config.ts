import { defineConfig } from "@playwright/test";
import { provideBrowser } from "./scripts/browser.ts";

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./test/support/global-setup.ts",
  outputDir: process.env.GLASSMQ_E2E_OUTPUT ?? "test-results",
  forbidOnly: true,
  // Each worker runs a broker, a database and a browser of its own.
  workers: 2,
  fullyParallel: true,
  // Limits for a test that hangs, far above what any takes on a busy machine.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    actionTimeout: 20_000,
    viewport: { width: 1360, height: 900 },
    locale: "en-US",
    timezoneId: "America/New_York",
    screenshot: "only-on-failure",
    launchOptions: { executablePath: await provideBrowser() },
  },
});
