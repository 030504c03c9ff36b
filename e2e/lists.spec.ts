import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { consume, deadLetters } from "./support/traffic.ts";

test("an action on a filtered list keeps the filter and the place, and so does the Back button", async ({
  page,
  api,
}) => {
  const ids = await deadLetters(api, "orders", "stock", 60, () => "Error: no");
  await page.goto("/messages");
  await page.getByLabel("Topic", { exact: true }).selectOption("orders");
  await page.getByLabel("State", { exact: true }).selectOption("dead");
  await page.getByRole("button", { name: "Older" }).click();
  await expect(page.getByRole("row")).toHaveCount(11);
  await expect(page).toHaveURL(/topic=orders&state=dead&cursor=/);
  const place = page.url();

  await page.getByLabel(`Select message ${ids[0]} in stock`).check();
  await page.getByLabel(`Select message ${ids[1]} in stock`).check();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Redrive" }).click();
  await page.getByRole("button", { name: "Redrive 2" }).click();
  await expect(page.getByRole("row")).toHaveCount(9);
  expect(page.url()).toBe(place);

  await page.getByRole("link", { name: ids[2], exact: true }).click();
  await expect(page.getByText("Became a dead letter")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("row")).toHaveCount(9);
  expect(page.url()).toBe(place);
});

test("markup in bodies, keys, headers and errors stays text", async ({ page, api }) => {
  const markup = "<img src=x id=injected><b>{count}</b>";
  await api.putGroup("orders", "stock");
  const [id] = await api.publish("orders", { key: markup, data: markup, headers: { [markup]: markup } });
  await consume(api, "orders", "stock", { failWith: () => markup });
  for (const path of [
    "/",
    "/messages",
    `/messages/${id}`,
    "/dead-letters",
    `/search?q=${encodeURIComponent(`x${markup}x`)}`,
  ]) {
    await page.goto(path);
    await expect(page.getByText(markup).first()).toBeVisible();
    await expect(page.locator("#injected")).toHaveCount(0);
  }
});
