import { defineConfig } from "@playwright/test";
import { provideBrowser } from "./scripts/browser.ts";

const DISABLED_FEATURES = [
  // Chromium draws parts of its own window as web pages, even when headless: seconds of CPU for each test's window.
  "InitialWebUI",
  "PreloadTopChromeWebUI",
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "WebUIReloadButton",
  // The flag replaces Playwright's own. These are the ones of its list that would reach other hosts or hold up input.
  "AimEnabled",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "PreconnectToSearch",
];

export default defineConfig({
  testDir: "e2e",
  testIgnore: process.env.GLASSMQ_TEST_LONG ? [] : ["**/*.long.spec.ts"],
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
    launchOptions: { executablePath: await provideBrowser(), args: [`--disable-features=${DISABLED_FEATURES}`] },
  },
});
