import { AxeBuilder } from "@axe-core/playwright";
import { type BrowserContextOptions, test as base, expect, type Page } from "@playwright/test";
import { httpApi, testDatabase, topicPath } from "../../test/support/broker.ts";
import { ADMIN_PASSWORD, type BrokerProcess, startBrokerProcess } from "../../test/support/process.ts";

export { expect };

export type Api = ReturnType<typeof httpApi>;

/** Fills in the sign-in form, in English, and waits until the console opens. */
export async function signIn(page: Page, name = "admin", password = ADMIN_PASSWORD) {
  await page.getByLabel("User name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("searchbox", { name: "Search", exact: true }).waitFor();
}

/** Runs all of axe on the page as it stands, in each theme. */
export async function expectAccessible(page: Page) {
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    // Sending axe to the page is slow, and the builder does it twice a run unless it is given something else to send.
    const axeSource = (await page.evaluate(() => "axe" in window)) ? ";" : undefined;
    // With no frames in the page, the legacy mode finds the same and opens no second tab.
    const axe = new AxeBuilder({ page, axeSource }).setLegacyMode().options({ resultTypes: ["violations"] });
    const { violations } = await axe.analyze();
    const found = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .map(({ id, nodes }) => `${id}: ${nodes[0]?.html}\n${nodes[0]?.failureSummary}`);
    expect(found, `axe on ${page.url()}, ${colorScheme}`).toEqual([]);
  }
  await page.emulateMedia({ colorScheme: "light" });
}

interface WorkerFixtures {
  broker: BrokerProcess;
  adminState: BrowserContextOptions["storageState"];
}

/** `page` is signed in as admin, and `api` holds the admin token. Each test starts with no topics and no releases. */
export const test = base.extend<{ api: Api }, WorkerFixtures>({
  broker: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const database = await testDatabase();
      const broker = await startBrokerProcess({
        console: true,
        databaseUrl: database.url,
        env: { GLASSMQ_AMQP_PORT: "0" },
      });
      await use(broker);
      await broker.stop();
      await database.drop();
    },
    { scope: "worker" },
  ],
  adminState: [
    async ({ browser, broker }, use) => {
      const page = await browser.newPage({
        locale: "en-US",
        storageState: { cookies: [], origins: [] },
        baseURL: broker.url,
      });
      await page.goto("/");
      await signIn(page);
      const state = await page.context().storageState();
      await page.close();
      await use(state);
    },
    { scope: "worker" },
  ],
  baseURL: ({ broker }, use) => use(broker.url),
  storageState: ({ adminState }, use) => use(adminState),
  api: [
    async ({ broker }, use) => {
      const api = httpApi(broker.url, broker.token);
      await use(api);
      for (const { name } of (await api.get("/topics?limit=1000")).topics)
        await api.delete(`${topicPath(name)}?force=true`);
      for (const { id } of (await api.get("/releases")).releases) await api.delete(`/releases/${id}`);
    },
    { auto: true },
  ],
  // Every test also fails on a script error, a missing text, a breach of the security policy or a request to another host.
  page: async ({ page, broker }, use) => {
    const faults: string[] = [];
    // Chromium logs no breach that the script catches.
    await page.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) => console.error(`Blocked ${event.blockedURI}`)),
    );
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (entry) => {
      if (entry.type() === "error" && !entry.text().startsWith("Failed to load resource")) faults.push(entry.text());
    });
    page.on("request", (request) => {
      if (/^https?:/.test(request.url()) && !request.url().startsWith(`${broker.url}/`)) faults.push(request.url());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});
