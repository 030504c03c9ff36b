import { expect, expectAccessible, test } from "./support/fixtures.ts";

test("an admin previews an erasure, confirms it and sees it done, and the value stays out of the page's address", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "stock");
  await api.publish("orders", ...["c-17", "c-17", "c-18"].map((id) => ({ data: { customer: { id } } })));
  await page.goto("/admin?tab=erasure");
  await page.getByLabel("Find by").selectOption("Field");
  await page.getByRole("textbox", { name: "Field" }).fill("data.customer.id");
  await page.getByLabel("Value").fill("c-18");
  await page.getByRole("button", { name: "Preview" }).click();
  await expect(page.getByText("1 message to erase")).toBeVisible();

  await page.getByLabel("Value").fill("c-17");
  await expect(page.getByRole("button", { name: "Erase…" })).toBeHidden();
  await page.getByLabel("Value").press("Enter");
  await expect(page.getByText("2 messages to erase")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Erase…" }).click();
  const dialog = page.getByRole("dialog", { name: "Erase 2 messages?" });
  await dialog.getByLabel("Reference").fill("ticket 88");
  await dialog.getByRole("button", { name: "Erase" }).click();

  await expect(page.getByRole("row", { name: "ticket 88" })).toContainText("Done");
  await expect(page.getByLabel("Message key")).toHaveValue("");
  expect(page.url()).not.toContain("c-17");
  expect((await api.counts("orders", "stock")).pending).toBe(1);
});
