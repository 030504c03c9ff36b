import { expect, test } from "@playwright/test";
import { CLIENT, testProvider } from "../test/sign-on/provider.ts";
import { httpApi, testDatabase } from "../test/support/broker.ts";
import { freePort } from "../test/support/free-port.ts";
import { startBrokerProcess } from "../test/support/process.ts";
import { expectAccessible, signIn } from "./support/fixtures.ts";

test("single sign-on opens the page that was asked for, renews by itself, and says why it refuses", async ({
  page,
}) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const [provider, database] = await Promise.all([testProvider(url), testDatabase()]);
  const env = {
    GLASSMQ_OIDC_ISSUER: provider.issuer,
    GLASSMQ_OIDC_CLIENT_ID: CLIENT.clientId,
    GLASSMQ_OIDC_CLIENT_SECRET: CLIENT.clientSecret,
    GLASSMQ_OIDC_OPERATORS: "on-call",
  };
  const broker = await startBrokerProcess({ console: true, databaseUrl: database.url, port, env });
  const account = page.getByRole("button", { name: /Account and preferences/ });
  const start = page.getByRole("button", { name: "Continue with single sign-on" });
  const endSession = async () => {
    // An open page would notice, and begin a sign-in of its own.
    await page.goto(`${url}/healthz`);
    await page.context().clearCookies({ name: "glassmq_session" });
  };
  try {
    provider.accounts.set("1", { preferred_username: "Lee", groups: ["on-call"] });
    await page.goto(`${url}/messages?state=dead`);
    await start.click();
    await page.getByLabel("Account").fill("1");
    await page.getByRole("button", { name: "Allow" }).click();
    await expect(account).toContainText("lee");
    await expect(page).toHaveURL(`${url}/messages?state=dead`);
    expect((await httpApi(url).get("/users")).users[1]).toMatchObject({ role: "operator", singleSignOn: true });

    await test.step("when the session ends, the provider renews it without a click", async () => {
      await endSession();
      await page.goto(`${url}/account`);
      await expect(page.getByText("You sign in by single sign-on.")).toBeVisible();
    });

    await test.step("signing out stays signed out, and a link cannot lead to another site", async () => {
      await page.evaluate(() => sessionStorage.clear());
      await account.click();
      await page.getByRole("menuitem", { name: "Sign out" }).click();
      await expect(start).toBeFocused();
      await page.goto(`${url}/sign-in/start?next=${encodeURIComponent(`/./${provider.issuer.slice(5)}`)}`);
      await expect(page).toHaveURL(`${url}/`);
    });

    await test.step("a role that was taken away ends in a clear refusal, and passwords still work", async () => {
      provider.accounts.set("1", { preferred_username: "Lee", groups: [] });
      await endSession();
      await page.goto(url);
      await expect(page.getByText("Your account has no role in GlassMQ.")).toBeVisible();
      await expectAccessible(page);
      await page.goto(`${url}/sign-in/callback?code=stolen&state=unknown`);
      await expect(page.getByText("began in another browser")).toBeVisible();
      await page.evaluate(() => sessionStorage.clear());
      const started: string[] = [];
      page.on("request", (request) => request.url().includes("/sign-in/start") && started.push(request.url()));
      await signIn(page);
      await expect(account).toContainText("admin");
      expect(started).toEqual([]);
    });
  } finally {
    provider.close();
    await broker.stop();
    await database.drop();
  }
});
