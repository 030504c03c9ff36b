import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { consume } from "./support/traffic.ts";

const AWKWARD_JSON = '{"orderId": 9007199254740993, "price": 1.0, "2": 0, "1": 0}';

test("a dead message is found by id, read, redriven to its own group only, and seen to succeed", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "stock", { maxRetries: 1, retryDelayMs: 0 });
  for (const group of ["coupons", "sms"]) await api.putGroup("orders", group);
  const { messages } = await api.post("/topics/orders/messages", `{"data": ${AWKWARD_JSON}}`);
  for (const group of ["coupons", "sms"]) await consume(api, "orders", group);
  for (const error of ["Error: first", "Error: second"]) {
    await api.ack(await api.pull("orders", "stock", { consumer: "stock-7", waitMs: 20_000 }), "retry", { error });
  }

  await page.goto("/");
  await expect(page.getByRole("table")).toBeVisible();
  await page.getByRole("searchbox", { name: "Search" }).fill(messages[0].id);
  await page.keyboard.press("Enter");
  const stock = page.getByRole("region", { name: /^stock/ });
  await expect(stock).toContainText(
    /Attempt 1 failed stock-7took.*Error: first.*Attempt 2 failed.*Error: second.*Out of retries/,
  );
  expect(await page.getByTestId("body").textContent()).toBe(AWKWARD_JSON);
  await page.getByRole("button", { name: "Indented" }).click();
  await expect(page).toHaveURL(/view=indented/);
  expect(await page.getByTestId("body").textContent()).toBe(
    '{\n  "orderId": 9007199254740993,\n  "price": 1.0,\n  "2": 0,\n  "1": 0\n}',
  );
  await expectAccessible(page);

  await stock.getByRole("button", { name: "Redrive" }).click();
  await expect(stock).toContainText("Redriven by admin");
  expect(await api.pull("orders", "sms")).toEqual([]);
  const again = await api.pull("orders", "stock");
  expect(again.map(({ data }) => data)).toEqual([AWKWARD_JSON]);
  await api.ack(again);
  await expect(stock).toContainText("Attempt 3 succeeded");
  await expect(stock.getByRole("heading")).toContainText("Succeeded");
});

test("an edited copy goes to one group only, keeps its digits and line endings, and links both messages", async ({
  page,
  api,
}) => {
  for (const group of ["stock", "sms"]) await api.putGroup("orders", group);
  const [id] = await api.publish("orders", {
    key: "SO-1",
    data: '{"id": 9007199254740993,\r\n"sku": null}',
    headers: { trace: "t1" },
  });
  await consume(api, "orders", "sms");
  await consume(api, "orders", "stock", { failWith: () => "no sku" });
  await page.goto(`/messages/${id}`);
  await page.getByRole("button", { name: "More actions in stock" }).click();
  await page.getByRole("menuitem", { name: "Publish an edited copy" }).click();
  await page.getByRole("dialog").getByLabel("Body").fill('{"id": 9007199254740993,\n"sku": 1.0}');
  await page.getByRole("button", { name: "Publish the copy" }).click();
  await expect(page.getByText(`An edited copy of message ${id}`)).toBeVisible();

  const [copy] = await api.pull("orders", "stock");
  expect(copy).toMatchObject({
    key: "SO-1",
    data: '{"id": 9007199254740993,\r\n"sku": 1.0}',
    headers: { trace: "t1" },
  });
  expect(await api.pull("orders", "sms")).toEqual([]);
  await page.getByRole("link", { name: id, exact: true }).click();
  await expect(page.getByText(`An edited copy was published as message ${copy.id}`)).toBeVisible();
});
