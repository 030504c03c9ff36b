import { exec } from "node:child_process";
import { promisify } from "node:util";
import { expect, expectAccessible, signIn, test } from "./support/fixtures.ts";
import { deadLetters } from "./support/traffic.ts";

test("a fresh install shows three curl lines that publish, pull and ack", async ({ page, api, broker }) => {
  await page.goto("/");
  await expect(page.locator("pre")).toHaveCount(3);
  await expectAccessible(page);
  const [publish, pull, ack] = await page.locator("pre").allTextContents();
  const run = async (command: string) =>
    JSON.parse(
      (await promisify(exec)(command, { env: { PATH: process.env.PATH, GLASSMQ_TOKEN: broker.token } })).stdout,
    );
  await run(publish!);
  const { deliveries } = await run(pull!);
  expect(await run(ack!.replace("RECEIPT", deliveries[0].receipt))).toEqual({ results: [{ status: "ok" }] });
  await expect(page.getByRole("row", { name: /billing/ })).toBeVisible();
  await expect.poll(async () => (await api.counts("orders", "billing")).succeeded).toBe(1);
});

test("each page carries a policy with a fresh script nonce, and refuses to be framed", async ({ page }) => {
  const headers = async () => (await page.goto("/releases"))!.headers();
  const [first, second] = [await headers(), await headers()];
  expect(first["content-security-policy"]).toMatch(
    /script-src 'nonce-[^']+' 'strict-dynamic';.*frame-ancestors 'none'/,
  );
  expect(second["content-security-policy"]).not.toBe(first["content-security-policy"]);
  expect(first).toMatchObject({ "x-content-type-options": "nosniff", "x-frame-options": "DENY" });
});

test.describe("signed out", () => {
  test.use({ storageState: { cookies: [], origins: [] } });

  test("a viewer signs in, lands on the link that was followed, and is offered no action", async ({ page, api }) => {
    const [id] = await deadLetters(api, "orders", "stock", 1, () => "Error: no");
    await api.post("/users", { name: "watcher", password: "watcher-password", role: "viewer" });
    await page.goto(`/messages/${id}?view=indented`);
    await page.getByLabel("User name").fill("watcher");
    await page.getByLabel("Password").fill("wrong-password");
    await page.keyboard.press("Enter");
    await expect(page.getByText("The user name or the password is wrong.")).toBeVisible();
    await expect(page.getByLabel("Password")).toBeFocused();
    await expectAccessible(page);
    await signIn(page, "watcher", "watcher-password");
    await expect(page).toHaveURL(`/messages/${id}?view=indented`);

    const account = page.getByRole("button", { name: /watcher/ });
    for (const path of [`/messages/${id}`, "/dead-letters", "/messages"]) {
      await page.goto(path);
      await expect(account).toBeVisible();
      await expect(page.getByText("Error: no")).toBeVisible();
      await expect(
        page.getByRole("button", { name: /Redrive|More actions/ }).or(page.getByRole("checkbox")),
      ).toHaveCount(0);
    }
    await account.click();
    await page.getByRole("menuitem", { name: "Sign out" }).click();
    await expect(page).toHaveURL("/sign-in");
    expect((await page.request.get("/api/v1/me")).status()).toBe(401);
  });

  test("a paused page takes its buttons from a user who is demoted", async ({ page, api }) => {
    const [id] = await deadLetters(api, "demoted", "stock", 1, () => "Error: no");
    await api.post("/users", { name: "on-call", password: "on-call-password", role: "operator" });
    await page.goto(`/messages/${id}`);
    await signIn(page, "on-call", "on-call-password");
    const redrive = page.getByRole("button", { name: "Redrive" });
    await expect(redrive).toBeVisible();
    await page.getByRole("button", { name: "Live" }).click();
    await api.put("/users/on-call", { role: "viewer" });
    await expect(redrive).toBeHidden({ timeout: 15_000 });
    await expect(page).toHaveURL(`/messages/${id}`);
  });

  test("signing out asks about typed text first, and paused tabs follow", async ({ page, context, api }) => {
    await api.putGroup("leaving", "g");
    await page.goto("/sign-in");
    await signIn(page);
    await expect(page).toHaveURL("/");
    const [reading, typing] = [await context.newPage(), await context.newPage()];
    for (const tab of [reading, typing, page]) {
      await tab.goto("/topics/leaving?tab=publish");
      await tab.getByRole("button", { name: "Live" }).click();
      if (tab !== reading) await tab.getByLabel("Body").fill("typed");
    }
    const signOut = async (answer: string) => {
      await page.getByRole("button", { name: /Account/ }).click();
      await page.getByRole("menuitem", { name: "Sign out" }).click();
      await page.getByRole("dialog", { name: "Discard what you typed?" }).getByRole("button", { name: answer }).click();
    };
    await signOut("Keep editing");
    await expect(page.getByLabel("Body")).toHaveValue("typed");
    expect((await page.request.get("/api/v1/me")).status()).toBe(200);
    await signOut("Sign out");
    await expect(page).toHaveURL("/sign-in");
    await expect(reading).toHaveURL(/\/sign-in/, { timeout: 15_000 });
    await expect(typing.getByText("You are not signed in")).toBeVisible({ timeout: 15_000 });
  });

  test("signing in never leads out of the console, and a session that has ended leads back to it", async ({
    page,
    context,
  }) => {
    await page.goto(`/sign-in?next=${encodeURIComponent("data:text/plain,elsewhere")}`);
    await signIn(page);
    await expect(page).toHaveURL("/");
    await context.clearCookies();
    await expect(page).toHaveURL("/sign-in");
  });
});
