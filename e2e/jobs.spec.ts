import { eventually, groupPath } from "../test/support/broker.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { consume, countClicks, deadLetters, orders } from "./support/traffic.ts";

test("a bad release is on the first page with no click, and a failing message within two", async ({ page, api }) => {
  await api.putGroup("orders", "stock-service", { retryDelayMs: 3_600_000 });
  await api.putGroup("orders", "sms-service");
  await api.publish("orders", ...orders(1000));
  await consume(api, "orders", "sms-service");
  await consume(api, "orders", "stock-service", {
    version: "1.7",
    outcome: "retry",
    failWith: (n) => n < 3 && "Error: read ECONNRESET",
  });
  // The chart step that holds a release belongs to neither side of it, so let the healthy traffic's step end.
  await eventually(async () => {
    const { points } = await api.get(`${groupPath("orders", "stock-service")}/series?lastMs=60000`);
    return points.at(-1).attempts === 0;
  });
  await api.post("/releases", { name: "1.8" });
  await api.publish("orders", ...orders(1000, 1000));
  await consume(api, "orders", "sms-service");
  await consume(api, "orders", "stock-service", {
    version: "1.8",
    outcome: "retry",
    failWith: (n) => n % 5 === 0 && "TypeError: sku is undefined\n    at reserve (stock.js:41:17)",
  });

  const clicks = await countClicks(page);
  await page.goto("/");
  const attention = page.getByRole("region", { name: "Needs attention" });
  await expect(attention).toContainText("stock-service fails 20% since release 1.8, was 0.3%");
  await expect(attention).toContainText("TypeError: sku is undefined");
  await expect(attention).not.toContainText("sms-service");
  expect(clicks()).toBe(0);
  await expectAccessible(page);

  await attention.getByRole("link", { name: "See a failing message" }).click();
  await expect(page.getByRole("list", { name: "Timeline in stock-service" })).toContainText(
    /Attempt 1 failed.*version 1\.8.*TypeError: sku is undefined/,
  );
  expect(clicks()).toBe(1);

  await page.goBack();
  await attention.getByRole("link", { name: "1.8", exact: true }).click();
  await expect(page.getByRole("row", { name: /stock-service/ })).toContainText(/Regressed0\.3%→20%/);
  await expect(page.getByRole("row", { name: /sms-service/ })).toContainText("Healthy");
  await expect(page.getByRole("table", { name: "New errors" })).toContainText("TypeError: sku is undefined");
  await expect(page.getByRole("table", { name: "New errors" })).not.toContainText("ECONNRESET");
  await expectAccessible(page);
});

test.describe("in Chinese", () => {
  test.use({ locale: "zh-CN", timezoneId: "Asia/Shanghai" });

  test("a pasted id or order number opens its message with no click", async ({ page, api }) => {
    await api.putGroup("订单", "库存服务");
    const [first, second] = await api.publish(
      "订单",
      { key: "单号-1001", data: "一" },
      { key: "单号-1002", data: "二" },
    );
    await consume(api, "订单", "库存服务", { failWith: (n) => n === 0 && "库存不足：商品 42" });
    const clicks = await countClicks(page);
    await page.goto("/");
    await expect(page.getByRole("link", { name: "库存服务" }).first()).toBeVisible();
    await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");
    const paste = async (text: string) => {
      await page.keyboard.press("/");
      await page.keyboard.insertText(text);
      await page.keyboard.press("Enter");
    };

    await paste(` msgId="${first}" `);
    await expect(page).toHaveURL(`/messages/${first}`);
    await expect(page.getByRole("list", { name: "库存服务 中的时间线" })).toContainText(
      /第 1 次消费失败.*库存不足：商品 42.*成为死信/,
    );

    await paste("单号-1002");
    await expect(page).toHaveURL(`/messages/${second}`);
    await expect(page.getByText("第 1 次消费成功")).toBeVisible();

    await paste("单号-9999");
    await expect(page.getByText("消费成功的消息至少保留 33天")).toBeVisible();
    expect(clicks()).toBe(0);

    await page.goto("/messages?state=daed");
    await expect(page.getByRole("main")).toContainText("请检查“状态”它不是可选的值。");
  });
});

test("300 of 2,000 dead letters are redriven by cause in three clicks, and the receipt tells the outcome", async ({
  page,
  api,
}) => {
  const timeout = (n: number) => `TimeoutError: payment gateway gave no answer for order ${7000 + n} in ${3000 + n}ms`;
  const invalid = (n: number) => `ValidationError: order ${n} has no address`;
  await deadLetters(api, "orders", "billing", 1000, (n) => (n < 300 ? timeout(n) : invalid(n)));
  await deadLetters(api, "orders", "billing", 1000, invalid);
  const clicks = await countClicks(page);
  await page.goto("/");

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Dead letters" }).click();
  await expect(page.getByText("2,000 dead letters from 2 causes")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("listitem").filter({ hasText: "TimeoutError" }).getByRole("button", { name: "Redrive" }).click();
  const dialog = page.getByRole("dialog", { name: "Redrive 300 deliveries?" });
  await expect(dialog.getByRole("table", { name: "Sample" })).toContainText(/SO-.*TimeoutError/);
  await expectAccessible(page);
  await expect(dialog).toContainText(/has lately handled about [12]00 a second/);
  await dialog.getByRole("button", { name: "Redrive 300" }).click();

  await expect(page).toHaveURL(/\/operations\/\d+$/);
  const outcome = page.getByTestId("outcome");
  await expect(outcome).toHaveText("300 redriven: 300 still open");
  await consume(api, "orders", "billing", { failWith: (n) => n < 9 && timeout(n) });
  await expect(outcome).toHaveText("300 redriven: 291 succeeded, 9 dead again");
  expect(clicks()).toBe(3);
  await expect(page.getByRole("region", { name: "Details" })).toContainText(/TimeoutError.*[12]00\/s.*admin/);
  await expect.poll(async () => (await api.counts("orders", "billing")).dead).toBe(1709);
  await expectAccessible(page);

  await outcome.getByRole("link", { name: "9", exact: true }).click();
  await expect(page.getByRole("row").filter({ hasText: "TimeoutError" })).toHaveCount(9);
  await expect(page.getByRole("row")).toHaveCount(10);
  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Operations" }).click();
  await expect(page.getByRole("row").nth(1)).toContainText("300 redriven: 291 succeeded, 9 dead again");
  await expectAccessible(page);
});
