// Makes the README's two pictures from the demo. The one argument is the minutes of traffic to show, 15 unless given,
// which fills the sparklines.
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { chromium, type Page } from "@playwright/test";
import { provideBrowser } from "../scripts/browser.ts";
import { eventually, httpApi } from "../test/support/broker.ts";
import { freePort } from "../test/support/free-port.ts";
import { ADMIN_PASSWORD, ROOT, spawnCli, TOKEN } from "../test/support/process.ts";
import { type Api, signIn } from "./support/fixtures.ts";

const trafficMs = Number(process.argv[2] ?? 15) * 60_000;
if (!(trafficMs > 0)) throw new Error("Give the minutes of traffic as a number, such as 10.");

async function shoot(page: Page, name: string) {
  await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
  await page.evaluate(() => document.fonts.ready);
  await page.screenshot({ path: path.join(ROOT, "docs/images", name) });
  console.log(`Wrote docs/images/${name}`);
}

async function deadMessage(api: Api): Promise<string> {
  const { deliveries } = await api.get("/deliveries?topic=orders&group=stock-service&deadReason=exhausted&limit=1");
  return deliveries[0].id;
}

const dataDir = await mkdtemp(path.join(os.tmpdir(), "glassmq-screenshots-"));
const port = await freePort();
const url = `http://127.0.0.1:${port}`;
const api = httpApi(url);
const timing = ["--break-after", `${Math.round((trafficMs * 0.6) / 1000)}s`, "--fix-after", "1h"];
const demo = spawnCli(["demo", "--data-dir", dataDir, "--port", String(port), ...timing], {
  env: { GLASSMQ_DATABASE_URL: undefined, GLASSMQ_TOKEN: TOKEN, GLASSMQ_ADMIN_PASSWORD: ADMIN_PASSWORD },
});
try {
  console.log(`Running the demo for ${trafficMs / 60_000} minutes.`);
  const ended = await Promise.race([
    demo.exited.then(() => true),
    new Promise((resolve) => setTimeout(resolve, trafficMs).unref()),
  ]);
  if (ended) throw new Error(`The demo ended early:\n${demo.stderr()}`);
  const id = await eventually(() => deadMessage(api), 60_000);
  const browser = await chromium.launch({ executablePath: await provideBrowser() });
  try {
    const page = await browser.newPage({
      viewport: { width: 1360, height: 860 },
      deviceScaleFactor: 1.5,
      locale: "en-US",
    });
    await page.goto(url);
    await signIn(page);
    await page.getByRole("link", { name: "See a failing message" }).first().waitFor();
    await page.getByText("address.zip").first().waitFor();
    await shoot(page, "overview.png");
    await page.emulateMedia({ colorScheme: "dark" });
    await page.goto(`${url}/messages/${id}?view=indented`);
    await page.getByRole("button", { name: "Redrive" }).first().waitFor();
    await shoot(page, "message.png");
  } finally {
    await browser.close();
  }
} finally {
  await demo.stop();
  await rm(dataDir, { recursive: true, force: true });
}
