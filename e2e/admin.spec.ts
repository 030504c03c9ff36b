import { httpApi } from "../test/support/broker.ts";
import { row } from "./support/controls.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";

test("a token is shown once, works, and stops when it is revoked; the audit log has both", async ({ page, broker }) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/admin?tab=tokens");
  await page.getByRole("button", { name: "Create token" }).click();
  await dialog.getByLabel("Name").fill("checkout");
  await dialog.getByLabel(/^consume/).uncheck();
  await dialog.getByLabel("Topics").fill(" orders，refunds, ");
  await dialog.getByRole("button", { name: "Create" }).click();
  const token = await dialog.getByText(/^gmq_/).innerText();
  const service = httpApi(broker.url, token);
  expect(await service.get("/me")).toMatchObject({ rights: ["publish"], topics: ["orders", "refunds"] });
  await dialog.getByRole("button", { name: "Close" }).click();
  await expect(row(page, "API tokens", "checkout")).not.toContainText(token);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Revoke checkout" }).click();
  await dialog.getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByText("No tokens")).toBeVisible();
  expect((await service.request("GET", "/me")).status).toBe(401);

  await page.getByRole("tab", { name: "Audit log" }).click();
  await page.getByRole("textbox", { name: "Action" }).fill("token");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/action=token/);
  await expect(row(page, "Audit log", "checkout")).toHaveText([/token\.revoke.*checkout/, /token\.create.*checkout/]);
  await expectAccessible(page);

  await page.getByRole("tab", { name: "Health" }).click();
  await expect(row(page, "Nodes", "This one")).toContainText(String(broker.pid));
  await expectAccessible(page);
});
