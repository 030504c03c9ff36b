import { mockHook } from "../test/alerts/mock-hook.ts";
import { eventually, groupPath, httpApi } from "../test/support/broker.ts";
import { button, field, tab } from "./support/controls.ts";
import { expect, expectAccessible, signIn, test } from "./support/fixtures.ts";
import { asksBeforeReload, clickTwice, countWrites, holdWrites, loseNextAnswer } from "./support/hurry.ts";
import { deadLetters, orders } from "./support/traffic.ts";

test("a second tap does not undo the first, nor run a schedule again", async ({ page, api }) => {
  await api.putGroup("orders", "stock");
  await api.put("/topics/orders/schedules/yearly", { cron: "0 9 1 1 *", message: { data: "go" } });
  // With the clock stopped, the second tap is within a person's reaction time however slow the machine is.
  await page.clock.install();
  await page.goto(groupPath("orders", "stock"));
  await expect(button(page, "Pause")).toBeEnabled();
  const writes = countWrites(page);
  await page.clock.pauseAt(Date.now() + 60_000);
  const shown = (name: string) => () =>
    expect(async () => {
      await page.clock.runFor(1);
      await expect(button(page, name)).toBeVisible({ timeout: 100 });
    }).toPass({ intervals: [50] });
  await clickTwice(button(page, "Pause"), shown("Resume"), 1);
  await page.clock.resume();
  await expect(button(page, "Resume")).toBeEnabled();
  expect(writes()).toBe(1);

  await page.goto("/topics/orders");
  await loseNextAnswer(page);
  await button(page, "Run now").dblclick();
  await expect(page.getByText("may or may not have happened")).toBeVisible();
  await button(page, "Run now").click();
  await expect(page.getByText("nothing was done twice")).toBeVisible();
  expect(await api.get(groupPath("orders", "stock"))).toMatchObject({ paused: true, counts: { pending: 1 } });
});

test("a new token's secret outlives a lost answer, a stray click, Escape and the Back button", async ({
  page,
  api,
  broker,
}) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/");
  await page.getByRole("link", { name: "Admin", exact: true }).click();
  await tab(page, "Tokens").click();
  await button(page, "Create token").dblclick();
  await field(page, "Name").fill("stock-reader");
  await field(page, "Groups").fill("stock，sms ");
  await field(page, "Expires").selectOption("30");
  await dialog.getByLabel(/^read/).check();
  await expect(field(page, "Groups")).toHaveAccessibleDescription(/can limit only/);
  await expect(button(dialog, "Create")).toBeDisabled();
  await dialog.getByLabel(/^read/).uncheck();
  await loseNextAnswer(page);
  await button(dialog, "Create").click();
  await expect(dialog.getByRole("alert")).toContainText("may or may not have happened");
  await button(dialog, "Create").click();
  const secret = await dialog.getByText(/^gmq_/).innerText();
  await page.mouse.click(5, 5);
  await page.keyboard.press("Escape");
  await page.evaluate(() => history.go(-2));
  await expect(page).toHaveURL("/");
  await expect(dialog).toBeHidden();
  expect(await asksBeforeReload(page)).toBe(true);
  await page.evaluate(() => history.go(2));
  await expect(dialog).toContainText(secret);
  await button(dialog, "Close").click();
  await expect(page.getByRole("row", { name: /stock-reader/ })).toContainText("groups stock, sms");
  expect((await httpApi(broker.url, secret).request("POST", "/topics/t/groups/other/pull")).status).toBe(403);

  await tab(page, "Audit log").click();
  await page.getByRole("textbox", { name: "Action" }).fill("Token.Create");
  await page.keyboard.press("Enter");
  const entry = page.getByRole("row", { name: /stock-reader/ });
  await expect(entry).toContainText(/Token created.*Groups: stock, sms.*Expires: \w{3} \d/);
  const { tokens } = await api.get("/tokens");
  await api.delete(`/tokens/${tokens.find(({ name }: any) => name === "stock-reader").id}`);
});

test("editing a user leaves a colleague's demotion alone, and Hide bodies stays ticked", async ({ page, api }) => {
  const dialog = page.getByRole("dialog");
  await api.post("/users", { name: "casey", password: "casey-password", role: "admin" });
  await page.goto("/admin?tab=users");
  await button(page, "Edit casey").click();
  await api.put("/users/casey", { role: "viewer" });
  await field(page, "Topics").fill("orders");
  await expect(field(page, "Topics")).toHaveAccessibleDescription(/There is no topic orders yet/);
  await button(dialog, "Save").click();
  await expect(page.getByRole("row", { name: /casey/ })).toContainText("Viewerorders");

  await button(page, "Edit casey").click();
  await field(page, "Hide message bodies").check();
  await field(page, "Role").selectOption("operator");
  await expect(dialog).toContainText("Bodies will be visible");
  await field(page, "Role").selectOption("viewer");
  await expect(field(page, "Hide message bodies")).toBeChecked();
  await api.delete("/users/casey");
  await field(page, "New password").fill("another password");
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText("It may have been deleted");
  expect((await api.get("/users")).users.map(({ name }: any) => name)).not.toContain("casey");
});

test("typed work outlives a change of tab and the end of the session", async ({ page, api, context }) => {
  await api.putGroup("orders", "stock");
  await page.goto("/admin?tab=erasure");
  await field(page, "Message key").fill("SO-1");
  await tab(page, "Users").click();
  await tab(page, "Erasure").click();
  await expect(field(page, "Message key")).toHaveValue("SO-1");

  await page.goto("/topics/orders?tab=publish");
  await field(page, "Body").fill('"typed"');
  await context.clearCookies();
  const opened = context.waitForEvent("page");
  await page.getByRole("link", { name: "Sign in again in a new tab" }).first().click();
  const other = await opened;
  await signIn(other);
  await other.close();
  await button(page, "Publish").click();
  await expect(page.getByText(/Published message \d+/)).toBeVisible();
  expect(await api.pull("orders", "stock")).toMatchObject([{ data: '"typed"' }]);
});

for (const [form, label] of Object.entries({ settings: "Owner", publish: "Body", routing: "Routing key" })) {
  test(`what is typed in the ${form} form is guarded from another tab and page`, async ({ page, api, context }) => {
    await api.putGroup("orders", "stock");
    await page.goto(`/topics/orders?tab=${form}`);
    await field(page, label).waitFor();
    expect(await asksBeforeReload(page)).toBe(false);
    await field(page, label).fill("typed");
    await page.getByRole("tab").first().click();
    await expect(field(page, label)).toBeHidden();
    expect(await asksBeforeReload(page)).toBe(true);

    await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Dead letters" }).click();
    await expect(page.getByText("No dead letters")).toBeVisible();
    expect(await asksBeforeReload(page)).toBe(true);
    await context.clearCookies();
    await expect(page.getByRole("link", { name: "Sign in again in a new tab" }).first()).toBeVisible();
    await expect(page).toHaveURL("/dead-letters");
  });
}

test("the browser asks about a message until it is published, and again about the next", async ({ page, api }) => {
  await api.putGroup("orders", "stock");
  await page.goto("/topics/orders?tab=publish");
  await field(page, "Body").fill("1");
  await button(page, "Publish").click();
  await expect(page.getByText(/Published message \d+/)).toBeVisible();
  expect(await asksBeforeReload(page)).toBe(false);

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Dead letters" }).click();
  await page.getByRole("heading", { name: "Dead letters", level: 1 }).waitFor();
  await page.goBack();
  await expect(field(page, "Body")).toHaveValue("1");
  expect(await asksBeforeReload(page)).toBe(false);
  await button(page, "Publish").click();
  await expect(page.getByText(/Published message \d+/)).toBeVisible();
  await field(page, "Body").fill("2");
  expect(await asksBeforeReload(page)).toBe(true);
});

test("a save that is answered while its tab is hidden leaves nothing to ask about", async ({ page, api }) => {
  await api.putGroup("orders", "stock");
  await page.goto("/topics/orders?tab=settings");
  await field(page, "Owner").fill("Finance");
  const release = await holdWrites(page);
  await button(page, "Save").click();
  await page.getByRole("tab").first().click();
  await expect(field(page, "Owner")).toBeHidden();
  expect(await asksBeforeReload(page)).toBe(true);
  release();
  await expect.poll(() => asksBeforeReload(page)).toBe(false);
  expect(await api.get("/topics/orders")).toMatchObject({ owner: "Finance" });
});

test("a list that does not refresh by itself follows a bulk action to its end", async ({ page, api }) => {
  await deadLetters(api, "orders", "stock", 4, () => "Error: no");
  await page.goto("/messages?topic=orders&state=dead&text=order");
  await field(page, "Select all on this page").check();
  await button(page, "Live").click();
  await button(page, "Redrive").click();
  await field(page, "Other rate per second").fill("2");
  await button(page, "Redrive 4").click();
  await expect(page.getByText("No message matches")).toBeVisible();
});

test("a topic with messages and no group can be deleted, and what has just arrived is asked about", async ({
  page,
  api,
}) => {
  const dialog = page.getByRole("dialog");
  await api.publish("unread", ...orders(2));
  await page.goto("/topics/unread?tab=settings");
  await button(page, "Delete topic").click();
  await expect(dialog).toContainText("Delete unread and its 2 messages?");
  await button(dialog, "Delete topic").click();
  await expect(page).toHaveURL("/");

  await api.putGroup("orders", "stock");
  await page.goto(`${groupPath("orders", "stock")}?tab=settings`);
  await button(page, "Delete group").waitFor();
  await button(page, "Live").click();
  await button(page, "Delete group").click();
  await api.publish("orders", ...orders(1));
  await button(dialog, "Delete group").click();
  await expect(dialog.getByRole("alert")).toContainText(/1 unfinished.*Confirm again/);
  await expect(dialog).not.toContainText("force");
  await button(dialog, "Delete group").click();
  await expect(page).toHaveURL("/topics/orders");
  expect((await api.get("/topics")).topics).toMatchObject([{ name: "orders", groups: [] }]);
});

test("a deletion asks again if far more would be lost than it said", async ({ page, api }) => {
  const dialog = page.getByRole("dialog");
  await deadLetters(api, "orders", "stock", 1, () => "Error: no");
  await page.goto(`${groupPath("orders", "stock")}?tab=settings`);
  await button(page, "Delete group").waitFor();
  await button(page, "Live").click();
  await api.publish("orders", ...orders(2));
  await button(page, "Delete group").click();
  await expect(dialog).toContainText("Delete stock and its 3 deliveries?");
  await api.publish("orders", ...orders(500));
  await button(dialog, "Delete group").click();
  await expect(dialog.getByRole("alert")).toContainText(/502 unfinished.*Confirm again/);
  await button(dialog, "Delete group").click();
  await expect(page).toHaveURL("/topics/orders");
});

test("Enter in the filter of topics marks no release", async ({ page, api }) => {
  for (let index = 0; index < 12; index++) await api.put(`/topics/t${index}`, {});
  await page.goto("/releases");
  await button(page, "Mark a release").click();
  await page.getByLabel("Name").fill("3.1");
  await page.getByLabel("All topics").uncheck();
  await page.getByLabel("t0").check();
  await page.getByRole("dialog").getByRole("searchbox").fill("t7");
  await page.keyboard.press("Enter");
  await page.getByLabel("t7").check();
  await page.getByLabel("Name", { exact: true }).press("Enter");
  await expect(page).toHaveURL(/releases\/\d+/);
  expect((await api.get("/releases")).releases).toMatchObject([{ topics: ["t0", "t7"] }]);
});

test("a cause's dead letters in a range link to those of that range", async ({ page, api }) => {
  await deadLetters(api, "orders", "stock", 3, () => "Error: no");
  await page.goto(groupPath("orders", "stock"));
  const link = page.getByRole("table", { name: /fail/i }).getByRole("link", { name: "3", exact: true });
  await expect(link).toHaveAttribute("href", /state=dead&lastAttemptFrom=/);
  await link.click();
  await expect(page.getByRole("row").filter({ hasText: "Error: no" })).toHaveCount(3);
});

test("the routing tester says that a group has not started", async ({ page, api }) => {
  await api.putGroup("orders", "later", { from: Date.now() + 3_600_000 });
  await page.goto("/topics/orders?tab=routing");
  await expect(page.getByRole("row", { name: /later/ })).toContainText("Has not started yet");
  await expect(page.getByText("Reaches 0 of 1 group")).toBeVisible();
});

test("a webhook's secret, which is shown once, outlives the Back button", async ({ page, api }) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/");
  await page.getByRole("link", { name: "Admin", exact: true }).click();
  await button(page, "Add channel").click();
  await field(page, "Name").fill("signed");
  await field(page, "Webhook address").fill("http://127.0.0.1:9/unused");
  await field(page, "Signing secret").fill("s".repeat(16));
  await button(dialog, "Create").click();
  const secret = await dialog.getByText(/^whsec_/).innerText();
  await api.delete("/alerts/channels/signed");
  await page.evaluate(() => history.back());
  await expect(page).toHaveURL("/");
  await page.evaluate(() => history.forward());
  await expect(dialog).toContainText(secret);
});

test("a forwarding group's alert leads to its dead letters, and a rule that is turned off says so", async ({
  page,
  api,
}) => {
  const hook = await mockHook();
  try {
    await api.put("/alerts/channels/hook", { target: { kind: "webhook", url: hook.url, secret: "s".repeat(16) } });
    await api.post("/alerts/rules", { kind: "dead_letters", topic: "forwarding", forMs: 0 });
    await api.putGroup("forwarding", "stock", { deadLetter: { topic: "parked" } });
    await deadLetters(api, "forwarding", "stock", 2, () => "Error: no");
    await page.goto("/admin");
    const incident = page.getByRole("table", { name: "Incidents" }).getByRole("row", { name: /forwarding/ });
    await incident.getByRole("link").first().click({ timeout: 60_000 });
    await expect(page).toHaveURL(/\/messages\?/);
    await expect(page.getByRole("row", { name: /Error: no/ })).toHaveCount(2);

    await page.goBack();
    await button(page, "Edit New dead letters · forwarding").click();
    await field(page, "This rule is on").uncheck();
    await button(page, "Save").click();
    await expect(incident).toContainText("Rule off", { timeout: 60_000 });
    await eventually(() => hook.requests.some(({ text }) => text.includes("rule_off")));
  } finally {
    for (const { id, topic } of (await api.get("/alerts/rules")).rules)
      if (topic) await api.delete(`/alerts/rules/${id}`);
    await api.delete("/alerts/channels/hook");
    await hook.close();
  }
});

test("the audit log says in words what an idle group took with it", async ({ page, api }) => {
  await api.putGroup("idle", "forgotten");
  await api.publish("idle", ...orders(3));
  await api.putGroup("idle", "forgotten", { expiresAfterMs: 100 });
  await page.goto("/admin?tab=audit&topic=IDLE");
  await expect(page.getByRole("row").nth(1)).toContainText(/Group deleted as idle.*100ms · Unfinished: 3/);
  await expectAccessible(page);
});

test.describe("in Chinese", () => {
  test.use({ locale: "zh-CN" });

  test("the causes that the broker gives itself are in Chinese", async ({ page, api }) => {
    await api.putGroup("orders", "silent");
    await api.putGroup("orders", "slow", { maxRetries: 0, leaseMs: 100 });
    await api.putGroup("orders", "late", { ttlMs: 1 });
    await api.publish("orders", ...orders(1));
    await api.ack(await api.pull("orders", "silent"), "dead");
    await api.pull("orders", "slow");
    await api.putGroup("clicks", "full", { maxLength: 1 });
    await api.publish("clicks", ...orders(2));
    await page.goto("/dead-letters");
    for (const cause of ["失败，但没有错误信息", "租约到期", "等待时已过期", "消费组已满，被挤出"])
      await expect(page.getByRole("link", { name: cause })).toBeVisible();
  });

  test("refusals are in Chinese, and name the form's own fields", async ({ page, api }) => {
    await api.putGroup("orders", "stock");
    const alert = page.getByRole("main").getByRole("alert");
    await page.goto("/topics/orders?tab=publish");
    await field(page, "消息体").fill("1");
    await field(page, "仅投递给这些消费组").fill("拼错");
    await button(page, "发布").click();
    await expect(alert).toHaveText("请检查“仅投递给这些消费组”“拼错”不存在，可能已被删除。");
    await field(page, "业务键").fill("长".repeat(100));
    await button(page, "发布").click();
    await expect(alert).toHaveText("请检查“业务键”内容过长，上限为 255 字节。");
  });
});

test.describe("signed out", () => {
  test.use({ storageState: { cookies: [], origins: [] } });

  test("a viewer who is denied bodies is offered no search of them and no column for them", async ({ page, api }) => {
    await api.put("/topics/orders", { stream: {} });
    await deadLetters(api, "orders", "stock", 1, () => "Error: no");
    await api.post("/users", { name: "blind", password: "blind-password", seesBodies: false });
    await page.goto("/messages");
    await signIn(page, "blind", "blind-password");
    for (const path of ["/messages", "/topics/orders?tab=stream", "/search?q=SO-0+orders"]) {
      await page.goto(path);
      await expect(page.getByRole("button", { name: /blind/ })).toBeVisible();
      await expect(page.getByText("SO-0").first()).toBeVisible();
      await expect(page.getByRole("columnheader", { name: /Body/ }).or(field(page, "Text in the body"))).toHaveCount(0);
    }
    await page.goto("/dead-letters");
    await button(page, "Traits and exact texts").click();
    await expect(page.getByText("so they were not compared")).toBeVisible();
    await page.goto("/messages?text=order");
    await expect(page.getByText("Message bodies are hidden from you")).toBeVisible();
    await button(page, "Remove the filter Text in the body").click();
    await expect(page.getByRole("row", { name: /SO-0/ })).toBeVisible();
    await api.delete("/users/blind");
  });
});
