import { readFile } from "node:fs/promises";
import { button, field } from "./support/controls.ts";
import { expect, test } from "./support/fixtures.ts";
import { consume, deadLetters, orders } from "./support/traffic.ts";

test("a filter stays when the router renders an older address late", async ({ page, api }) => {
  await deadLetters(api, "orders", "stock", 1, () => "Error: no");
  await page.goto("/messages");
  await expect(page.getByRole("row")).toHaveCount(2);
  // As on a slow machine, the router writes each address back only after the next one has been pushed.
  const router = await page.evaluateHandle(() => {
    const [push, replace] = [history.pushState.bind(history), history.replaceState.bind(history)];
    const held: Parameters<typeof replace>[] = [];
    history.replaceState = (...write) => void held.push(write);
    history.pushState = (...write) => {
      push(...write);
      for (const late of held.splice(0)) replace(...late);
    };
    return held;
  });
  for (const [label, value] of Object.entries({ Topic: "orders", State: "dead", Group: "stock" })) {
    await page.getByLabel(label, { exact: true }).selectOption(value);
    await page.waitForFunction(([held, text]) => String(held.at(-1)?.[2]).includes(text), [router, value] as const);
  }
  await expect(page).toHaveURL("/messages?topic=orders&state=dead&group=stock");
  await page.goBack();
  await expect(page).toHaveURL("/messages?topic=orders&state=dead");
});

test("live refresh adds rows, but not while it is paused or a row is selected", async ({ page, api }) => {
  await api.putGroup("orders", "stock");
  const [first] = await api.publish("orders", ...orders(1));
  await page.clock.install();
  await page.goto("/messages");
  const rows = page.getByRole("row");
  const refresh = async () => {
    const answered = page.waitForResponse(/\/deliveries/);
    await page.clock.fastForward(5000);
    await (await answered).finished();
  };
  await page.getByLabel(`Select message ${first} in stock`).check();
  await api.publish("orders", ...orders(1));
  await refresh();
  await expect(rows).toHaveCount(2);
  await page.getByRole("button", { name: "Clear selection" }).click();
  await expect(rows).toHaveCount(3);

  await page.getByRole("button", { name: "Live" }).click();
  await expect(page.getByRole("button", { name: "Paused" })).toBeVisible();
  let reads = 0;
  page.on("request", (request) => request.url().includes("/deliveries") && reads++);
  await page.clock.fastForward(60_000);
  await api.publish("orders", ...orders(1));
  await expect(rows).toHaveCount(3);
  expect(reads).toBe(0);
  await page.getByRole("button", { name: "Paused" }).click();
  await expect(rows).toHaveCount(4);
});

test("all that match are counted before they are deleted, and nothing else goes", async ({ page, api }) => {
  await api.putGroup("orders", "sms");
  await deadLetters(api, "orders", "stock", 70, () => "Error: no");
  await consume(api, "orders", "sms");
  await page.goto("/messages?topic=orders&state=dead");
  await page.getByLabel("Select all on this page").check();
  await page.getByRole("button", { name: "Select all that match" }).click();
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog", { name: "Delete 70 deliveries?" }).getByRole("button", { name: "Delete 70" }).click();
  await expect(page.getByText("No message matches")).toBeVisible();
  expect((await api.get("/deliveries?topic=orders&limit=1000")).deliveries).toHaveLength(70);
});

test("a redrive can try 10 first, and leaves alone dead letters that arrive after its preview", async ({
  page,
  api,
}) => {
  await deadLetters(api, "orders", "stock", 25, () => "Error: no");
  await page.goto("/dead-letters");
  await page.getByRole("button", { name: "Unresolved" }).click();
  await page.getByRole("dialog").getByLabel("Status").selectOption("fixed");
  await page.getByRole("dialog").getByLabel("Note").fill("Fixed in 1.9");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("listitem")).toContainText(/Fixed in 1\.9 – admin.*Fixed/);

  await page.getByRole("button", { name: "Redrive" }).click();
  await expect(page.getByRole("dialog", { name: "Redrive 25 deliveries?" })).toBeVisible();
  await deadLetters(api, "orders", "stock", 5, () => "Error: no");
  await page.getByRole("button", { name: "Try 10 first" }).click();
  await expect(page.getByText("Paused after the first 10.")).toBeVisible();
  expect(await consume(api, "orders", "stock")).toBe(10);
  await expect(page.getByTestId("outcome")).toHaveText("10 redriven: 10 succeeded");
  const goOn = page.getByRole("button", { name: "Continue with 15 more" });
  await page.getByPlaceholder("Other").fill("5-");
  await expect(goOn).toBeDisabled();
  await page.getByPlaceholder("Other").fill("50");
  await goOn.click();
  await expect(page.getByTestId("outcome")).toHaveText("25 redriven: 10 succeeded, 15 still open");
  await expect.poll(async () => (await api.counts("orders", "stock")).dead).toBe(5);
});

test("a second admin's redrive of the same dead letters is reported as skipped", async ({ page, api }) => {
  const [id] = await deadLetters(api, "orders", "stock", 2, () => "Error: no");
  await page.goto("/dead-letters");
  await page.getByRole("button", { name: "Redrive" }).click();
  await expect(page.getByRole("dialog", { name: "Redrive 2 deliveries?" })).toBeVisible();
  await api.post(`/messages/${id}/redrive`);
  await page.getByRole("button", { name: "Redrive 2" }).click();
  await expect(page.getByText("1 was skipped")).toBeVisible();
  await expect(page.getByTestId("outcome")).toHaveText("1 redriven: 1 still open");
});

test("a list of 50 messages of 1 MiB loads previews only", async ({ page, api }) => {
  await api.putGroup("files", "scanner");
  for (let batch = 0; batch < 5; batch++) await api.publish("files", ...Array(10).fill({ data: "x".repeat(1 << 20) }));
  const answer = page.waitForResponse(/\/deliveries/);
  await page.goto("/messages");
  await expect(page.getByRole("row")).toHaveCount(51);
  expect((await (await answer).body()).length).toBeLessThan(100_000);
});

test("an export holds what the filter matches, character for character", async ({ page, api }) => {
  const data = '{"orderId": 9007199254740993, "price": 1.0, "2": 0, "1": 0}';
  await api.putGroup("orders", "stock");
  await api.publish("orders", { data }, { data: "other" });
  await page.goto("/messages");
  await expect(page.getByRole("row")).toHaveCount(3);
  await page.getByLabel("Text in the body").fill("orderId");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("button", { name: "Export" }).click();
  const download = page.waitForEvent("download");
  await page.getByRole("menuitem", { name: "JSON Lines" }).click();
  const lines = (await readFile(await (await download).path(), "utf8")).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).data)).toEqual([data]);
});

test("a filter that the broker refuses is named, and lists nothing", async ({ page, api }) => {
  await deadLetters(api, "orders", "stock", 1, () => "Error: no");
  await page.goto("/messages?state=daed");
  await expect(page.getByText("This could not be loaded")).toBeVisible();
  await expect(page.getByRole("row")).toHaveCount(0);
});

test("awkward names and keys link correctly and stay distinct", async ({ page, api }) => {
  for (const topic of ["billing:eu.订单", "Order", "order"]) {
    await api.putGroup(topic, "发票:v1.0");
    await api.publish(topic, ...["a", "a ", "A"].map((key) => ({ key, data: `${topic}|${key}|` })));
  }
  await page.goto("/");
  await page.getByRole("table").getByRole("link", { name: "billing:eu.订单" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("billing:eu.订单");
  await page.getByRole("table").getByRole("link", { name: "发票:v1.0" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("发票:v1.0");
  await page.reload();
  await page.getByRole("link", { name: "Pending 3" }).click();
  await expect(page.getByRole("row").filter({ hasText: "billing:eu.订单|" })).toHaveCount(3);

  await page.getByLabel("Topic", { exact: true }).selectOption("Order");
  for (const key of ["a", "a ", "A"]) {
    await page.getByLabel("Key", { exact: true }).fill(key);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("row").nth(1)).toContainText(`Order|${key}|`);
    await expect(page.getByRole("row")).toHaveCount(2);
  }
});

test("with an operation, the archive filter says that archived ones are included, and can leave them out", async ({
  page,
}) => {
  const archive = page.getByRole("dialog").getByRole("combobox", { name: "Archive" });
  await page.goto("/messages?operation=7");
  await button(page, "More filters").click();
  await expect(archive).toHaveValue("any");
  await archive.selectOption("Left out");
  await button(page, "Apply").click();
  await expect(page).toHaveURL("/messages?operation=7&archived=false");

  await button(page, "More filters").click();
  await field(page, "Operation").fill("");
  await button(page, "Apply").click();
  await expect(page).toHaveURL("/messages");
});

test.describe("in another zone than the server's", () => {
  test.use({ timezoneId: "Asia/Kathmandu" });

  test("a time in the address is shown in the viewer's zone, and keeps its milliseconds through More filters", async ({
    page,
  }) => {
    await page.goto("/messages?from=2026-01-04T12:20:00.250Z");
    await expect(page.getByRole("main").locator("time")).toContainText("18:05:00");
    await page.getByRole("button", { name: "More filters" }).click();
    await page.getByRole("dialog").getByLabel("Version").fill("1.2");
    await page.getByRole("button", { name: "Apply" }).click();
    await expect(page).toHaveURL(/version=1.2/);
    expect(new URL(page.url()).searchParams.get("from")).toBe("2026-01-04T12:20:00.250Z");
  });
});
