import { button, field, tab } from "./support/controls.ts";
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

test("a preview in several steps outlasts a change of tab, and a count that may be too low says so", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "stock");
  await api.publish("orders", { key: "c-17", data: "a" }, { key: "c-17", data: "b" });
  await page.goto("/admin?tab=erasure");
  await field(page, "Message key").fill("c-17");
  // Both answers would need a great many messages. The first says that there is more, and comes while the tab is hidden.
  let steps = 0;
  await page.route(
    ({ pathname }) => pathname === "/admin",
    async (route) => {
      if (route.request().method() !== "POST") return route.fallback();
      const isFirst = steps++ === 0;
      const response = await route.fetch({ postData: route.request().postData()!.replace(',"cursor":"more"', "") });
      const text = await response.text();
      if (!isFirst) return route.fulfill({ response, body: text.replace('"atLeast":false', '"atLeast":true') });
      await expect(field(page, "Message key")).toBeHidden();
      await route.fulfill({ response, body: text.replace('"nextCursor":null', '"nextCursor":"more"') });
    },
  );
  const answered = page.waitForResponse((response) => response.request().method() === "POST");
  await button(page, "Preview").click();
  await tab(page, "Users").click();
  await answered;
  await expect(page.getByRole("table", { name: "Users" })).toBeVisible();
  await tab(page, "Erasure").click();
  await expect(page.getByText("At least 2 messages to erase")).toBeVisible();
  expect(steps).toBe(2);
  await button(page, "Erase…").click();
  await expect(page.getByRole("dialog", { name: "Erase at least 2 messages?" })).toBeVisible();
});
