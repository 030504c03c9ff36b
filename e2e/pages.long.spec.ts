import { groupPath } from "../test/support/broker.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { consume, deadLetters, orders } from "./support/traffic.ts";

test("the overview sorts and filters its groups, and the URL keeps both", async ({ page, api }) => {
  for (const [topic, backlog] of [
    ["alpha", 2],
    ["beta", 30],
    ["gamma", 7],
  ] as const) {
    await api.putGroup(topic, `${topic}-service`);
    await api.publish(topic, ...orders(backlog));
  }
  await page.goto("/");
  const names = page.locator("tbody td:first-child");
  await expect(page.getByRole("row", { name: /gamma-service 7/ })).toBeVisible();
  await page.getByRole("button", { name: "Backlog" }).click();
  await expect(names).toHaveText([/beta-service/, /gamma-service/, /alpha-service/]);
  await page.getByLabel("Filter by name").fill("A-SERVICE mm");
  await expect(page).toHaveURL(/sort=backlog.*filter=|filter=.*sort=backlog/);
  await page.reload();
  await expect(names).toHaveText([/gamma-service/]);
});

test("a group's charts share a cursor, mark releases, and list the failures of a selected span", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "stock");
  await api.publish("orders", ...orders(40));
  await consume(api, "orders", "stock", { version: "2.0", failWith: (n) => n < 10 && "RangeError: too many" });
  await api.post("/releases", { name: "release-2.0", at: Date.now() - 300_000 });
  await page.goto("/topics/orders/groups/stock");
  await expect(page.getByRole("figure")).toHaveCount(5);
  await expect(page.getByRole("figure").getByText("release-2.0")).toHaveCount(5);
  const failures = page.getByRole("region", { name: "Failures by cause" });
  await expect(failures.getByRole("row").nth(1)).toContainText("RangeError: too many10");
  await expect(page.getByRole("region", { name: "Episodes" })).toContainText("25% failed");
  await expect(page.locator(".episode")).toHaveCount(5);
  await expectAccessible(page);

  const dragAcross = async (start: number, end: number) => {
    const grid = page.getByRole("figure", { name: "Backlog" }).locator(".recharts-cartesian-grid");
    await grid.scrollIntoViewIfNeeded();
    const box = (await grid.boundingBox())!;
    await page.mouse.move(box.x + box.width * start, box.y + 40);
    await expect(page.getByRole("figure").locator("time")).toHaveCount(5);
    await page.mouse.down();
    await page.mouse.move(box.x + box.width * end, box.y + 40);
    await page.mouse.up();
  };
  await dragAcross(0.1, 0.4);
  await expect(page).toHaveURL(/from=\d+&to=\d+/);
  const selected = new URL(page.url()).searchParams;
  expect((Number(selected.get("to")) - Number(selected.get("from"))) / (15 * 60_000)).toBeCloseTo(0.31, 1);
  await page.mouse.down({ button: "right" });
  await page.mouse.up({ button: "right" });
  await expect(failures).toContainText("No attempt failed in this time");
  await expect(page).toHaveURL(/end=\d+/);
  await dragAcross(0.7, 0.999);
  await failures.getByRole("link", { name: "RangeError: too many" }).click();
  await expect(page.getByRole("row").filter({ hasText: "RangeError" })).toHaveCount(10);

  await page.goBack();
  await page.getByRole("button", { name: "Zoom in" }).click();
  await dragAcross(0.5, 0.5);
  await page.getByRole("button", { name: "Clear selection" }).focus();
  await expect(page).toHaveURL(/zoom=true/);
  await page.getByRole("button", { name: "Clear selection" }).click();
  await expect(page).not.toHaveURL(/from=/);
  await page.getByRole("slider", { name: "End of the span" }).press("PageDown");
  await expect(page).toHaveURL(/from=\d+&to=\d+/);
  await expect(failures).toContainText("No attempt failed in this time");
  await page.keyboard.press("End");
  await expect(failures).toContainText("RangeError: too many10");

  await page.getByRole("tab", { name: "Consumers" }).click();
  await expect(page.getByRole("table", { name: "Failure rate per version" }).getByRole("row").nth(1)).toContainText(
    "2.0401025%",
  );
  await expect(page.getByRole("table", { name: "Consumers" })).toContainText("stock-1");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Pause", exact: true }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  expect((await api.get(groupPath("orders", "stock"))).paused).toBe(true);

  await api.delete(`${groupPath("orders", "stock")}?force=true`);
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.getByText("No such groupIt may have been deleted")).toHaveCount(2);
  await expect(page.getByText("PUT")).toHaveCount(0);
  expect((await api.request("GET", groupPath("orders", "stock"))).status).toBe(404);
});

test("a topic that no group reads lists its messages, and shows no rates of zero", async ({ page, api }) => {
  await api.publish("orders", ...orders(2));
  await page.goto("/topics/orders");
  await expect(page.getByRole("row").filter({ hasText: "SO-" })).toHaveText([/SO-1/, /SO-0/]);
  await expect(page.getByText("No group reads this topic yet.")).toBeVisible();
  await expect(page.getByText("per second")).toHaveCount(0);
  await page.getByRole("main").getByRole("link", { name: "Messages" }).click();
  await page.getByRole("button", { name: "Messages in no group" }).click();
  await expect(page.getByRole("row").filter({ hasText: "SO-" })).toHaveCount(2);
});

test("a lease under twice the p99 handler time is warned of", async ({ page, api }) => {
  await api.putGroup("orders", "stock", { leaseMs: 100 });
  await api.publish("orders", ...orders(1));
  const held = await api.pull("orders", "stock", { leaseMs: 60_000 });
  // An empty long poll stands for a handler that takes this long.
  await api.pull("orders", "stock", { waitMs: 200 });
  await api.ack(held);
  await page.goto("/topics/orders/groups/stock");
  await expect(page.getByText("The lease of 100ms is under twice the p99 handler time")).toBeVisible();
});

test("the topic, search and release pages are accessible, and every page fits a phone", async ({ page, api }) => {
  const [id] = await deadLetters(api, "orders", "stock", 3, () => `Error: ${"long".repeat(60)}`);
  await api.publish("orders", ...orders(1));
  const operation = await api.post("/operations", { action: "redrive", deliveries: [{ id }], start: true });
  await page.goto("/releases");
  await page.getByRole("button", { name: "Mark a release" }).click();
  await page.getByLabel("Name").fill("3.1");
  await page.keyboard.press("Enter");
  await expect(page.getByText(/^(There are too few attempts|This release cannot be called healthy)/)).toBeVisible();
  const release = new URL(page.url()).pathname;

  const open = async (path: string) => {
    await page.goto(path);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  };
  const unchecked = ["/topics/orders", "/search?q=SO-0", "/releases", "/no-such-page"];
  await page.setViewportSize({ width: 375, height: 740 });
  for (const path of [
    ...unchecked,
    "/",
    "/topics/orders/groups/stock",
    "/messages",
    `/messages/${id}`,
    "/dead-letters",
    "/operations",
    `/operations/${operation.id}`,
    release,
  ]) {
    await open(path);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(375);
    if (unchecked.includes(path)) await expectAccessible(page);
  }
});

test("when the broker cannot be reached, the figures stay and the page says how old they are", async ({
  page,
  api,
  context,
}) => {
  await api.putGroup("orders", "stock");
  await page.clock.install();
  await page.goto("/");
  await expect(page.getByRole("row", { name: /stock/ })).toBeVisible();
  await context.setOffline(true);
  await page.clock.fastForward(120_000);
  await expect(page.getByText(/The broker cannot be reached\. These figures are 2m.* old\./)).toBeVisible();
  await expect(page.getByRole("row", { name: /stock/ })).toBeVisible();
  await context.setOffline(false);
  await expect(page.getByText("cannot be reached")).toBeHidden();
});

test("times are in the viewer's zone with UTC on hover, and the theme and language are remembered", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "stock");
  const at = new Date(Date.UTC(new Date().getUTCFullYear() + 2, 0, 15, 3, 4, 5)).toISOString();
  const [id] = await api.publish("orders", { data: "x", deliverAt: at });
  await page.goto(`/messages/${id}`);
  const due = page.getByRole("region", { name: "Details" }).locator(`time[datetime="${at}"]`);
  await expect(due).toHaveText(/Jan 14, \d{4}, 22:04:05/);
  await expect(due).toHaveAttribute("title", /01-15 03:04:05\.000 UTC/);

  for (const choice of ["Dark", "简体中文"]) {
    await page.getByRole("button", { name: "Account and preferences" }).click();
    await page.getByRole("menuitemradio", { name: choice }).click();
  }
  await page.reload();
  await expect(page.getByRole("link", { name: "死信" })).toBeVisible();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(12, 13, 16)");
});

for (const offMinutes of [-90, 90]) {
  test(`ages and countdowns are right when the viewer's clock is ${offMinutes} minutes off`, async ({ page, api }) => {
    await api.putGroup("orders", "stock");
    const [id] = await api.publish("orders", { data: "x", delayMs: 3 * 3_600_000 });
    await page.clock.install({ time: Date.now() + offMinutes * 60_000 });
    await page.goto(`/messages/${id}`);
    await expect(page.getByText("in 3h").first()).toBeVisible();
  });
}
