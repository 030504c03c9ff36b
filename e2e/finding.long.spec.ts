import { readFile } from "node:fs/promises";
import { drain } from "../test/support/traffic.ts";
import { field } from "./support/controls.ts";
import { expect, test } from "./support/fixtures.ts";
import { consume, deadLetters } from "./support/traffic.ts";

test("a cause says what its messages share, and one exact text is redriven at a rate that can be changed", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "shipping");
  const orders = Array.from({ length: 200 }, (_, n) => ({ data: { address: n % 5 ? { zip: "1" } : {} } }));
  await api.publish("orders", ...orders);
  await consume(api, "orders", "shipping", { failWith: (n) => n % 5 === 0 && `no route from depot ${n % 20 ? 1 : 2}` });
  await page.goto("/dead-letters");
  await expect(page.getByText("All 40 lack address.zip; none of the 160 that succeeded do.")).toBeVisible();
  await page.getByRole("button", { name: "Traits and exact texts" }).click();
  await page.getByRole("button", { name: "Redrive only these" }).first().click();

  const dialog = page.getByRole("dialog", { name: "Redrive 30 deliveries?" });
  await dialog.getByLabel("Other rate per second").fill("5-");
  await expect(dialog.getByRole("button", { name: "Redrive 30" })).toBeDisabled();
  await dialog.getByLabel("Other rate per second").fill("0.001");
  await dialog.getByRole("button", { name: "Try 10 first" }).click();
  await expect(page.getByTestId("outcome")).toHaveText("1 redriven: 1 still open");
  await page.getByRole("button", { name: "No limit" }).click();
  await expect(page.getByText("Paused after the first 10.")).toBeVisible();
  await page.getByTestId("outcome").getByRole("link").first().click();
  await expect(page.getByRole("row").filter({ hasText: "depot 1" })).toHaveCount(10);
  await expect(page.getByRole("row")).toHaveCount(11);
});

test("exports and actions take exactly what is ticked, and say what they leave out", async ({ page, api }) => {
  const ids = await deadLetters(api, "orders", "stock", 60, (n) => (n < 5 ? "a test order" : "Error: no"));
  const { errors } = await api.get("/errors?topic=orders");
  await api.put(`/topics/orders/errors/${errors[1].fingerprint}`, { status: "ignored" });
  await page.goto("/messages?topic=orders&state=dead");
  const newest = page.getByLabel(`Select message ${ids[59]} in stock`);
  const exportAs = async (button: string) => {
    await page.getByRole("button", { name: button }).click();
    await page.getByRole("menuitem", { name: "JSON Lines" }).click();
  };
  await newest.check();
  const download = page.waitForEvent("download");
  await exportAs("Export 1 selected");
  expect(JSON.parse(await readFile(await (await download).path(), "utf8")).id).toBe(ids[59]);

  await page.getByRole("button", { name: "Select all that match" }).click();
  await newest.uncheck();
  await expect(page.getByLabel("Select all on this page")).toBeChecked({ indeterminate: true });
  await page.route("**/export?*", (route) => route.abort());
  await exportAs("Export all but 1");
  await expect(page.getByText("The export failed")).toBeVisible();
  expect(await page.locator("[data-sonner-toast]").count()).toBe(1);
  await page.getByRole("button", { name: "Redrive" }).click();
  await expect(page.getByRole("dialog", { name: "Redrive 59 deliveries?" })).toContainText(
    "includes 5 whose cause is marked Ignored",
  );
  await page.getByRole("button", { name: "Leave them out" }).click();
  await page.getByRole("button", { name: "No limit" }).click();
  await page.getByRole("button", { name: "Redrive 54" }).click();
  await expect(page.getByRole("row")).toHaveCount(7);
  expect(await drain(api, "orders", "stock")).toHaveLength(54);

  await newest.check();
  await api.post(`/messages/${ids[59]}/archive`);
  await page.getByRole("button", { name: "Archive" }).click();
  await expect(page.getByRole("dialog", { name: "Nothing to do" })).toBeVisible();
});

test("searching again for the same text finds what has arrived since", async ({ page, api }) => {
  await api.putGroup("orders", "stock");
  const box = page.getByRole("searchbox", { name: "Search" });
  await page.goto("/search?q=SO-late");
  await expect(page.getByText("Nothing has the id, key or name")).toBeVisible();
  const [id] = await api.publish("orders", { key: "SO-late", data: "first" });
  await box.fill("SO-late");
  await box.press("Enter");
  await expect(page).toHaveURL(`/messages/${id}`);

  await page.goto("/messages?topic=orders&text=second");
  await expect(page.getByText("No message matches")).toBeVisible();
  await api.publish("orders", { data: "second" });
  await field(page, "Text in the body").press("Enter");
  await expect(page.getByRole("row").filter({ hasText: "second" })).toBeVisible();
});
