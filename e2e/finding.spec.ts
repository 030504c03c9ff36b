import type { Page } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { consume } from "./support/traffic.ts";

async function paste(page: Page, text: string) {
  await page.getByRole("searchbox", { name: "Search" }).fill(text);
  await page.keyboard.press("Enter");
}

test("one paste shows where an order is stuck, and its values lead to others like it", async ({ page, api }) => {
  await api.putGroup("orders", "billing");
  await api.putGroup("invoices", "mailer");
  const order = (key: string, email: string) => ({ key, data: { customer: { email }, shop: "north" } });
  const [id] = await api.publish("orders", order("SO-1001", "ada@example.com"), order("SO-1002", "bo@example.com"));
  await consume(api, "orders", "billing");
  await api.publish("invoices", { data: "x", headers: { "glassmq-parent-id": id, "glassmq-parent-group": "billing" } });
  await consume(api, "invoices", "mailer", { failWith: () => "550 no such mailbox" });

  await page.goto("/topics/orders?tab=settings");
  await page.getByLabel("Search fields").fill("data.customer.email");
  await page.getByRole("button", { name: "Save" }).click();
  await expect.poll(async () => (await api.get("/topics/orders/search-fields")).fields[0]?.complete).toBe(true);
  await paste(page, "2031-01-05 09:00:01 WARN no invoice yet for orderNo=SO-1001, try 2");
  await expect(page.getByRole("region", { name: "Across services" })).toContainText(
    /orders.*billingSucceeded.*invoices.*mailerDead.*550 no such mailbox/,
  );
  await page.getByRole("link", { name: "Others like this: data.shop = north" }).click();
  await expect(page.getByRole("row")).toHaveCount(3);

  await paste(page, "bo@example.com");
  await expect(page.getByText("Matched by data.customer.email = bo@example.com")).toBeVisible();
  await paste(page, id!);
  await expect(page.getByText(`Matched by its message id. No message has the key ${id}`)).toBeVisible();
});
