import { createHmac } from "node:crypto";
import { mockHook } from "../test/alerts/mock-hook.ts";
import { button, isEndInSight, row } from "./support/controls.ts";
import { expect, expectAccessible, signIn, test } from "./support/fixtures.ts";
import { deadLetters } from "./support/traffic.ts";

test("an admin adds a channel and a rule, and sees an incident and why its notice did not arrive", async ({
  page,
  api,
}) => {
  const hook = await mockHook();
  const dialog = page.getByRole("dialog");
  const group = "stock.com.example.fulfilment.warehouse.reservations.order-lines-reserved.retry";
  try {
    await deadLetters(api, "orders", group, 3, () => "TypeError: <b>sku</b> is undefined");
    await page.goto("/admin");
    await page.getByRole("button", { name: "Add channel" }).click();
    await dialog.getByLabel("Name").fill("on-call");
    await dialog.getByLabel("Webhook address").fill(`${hook.url}/private-path`);
    const secret = await dialog.getByLabel("Signing secret").inputValue();
    await expectAccessible(page);
    hook.answer = ({ json }) => ({ status: json.type === "test" ? 200 : 503 });
    await dialog.getByRole("button", { name: "Create" }).click();

    await page.getByRole("button", { name: "Add rule" }).click();
    await dialog.getByLabel("Kind").selectOption("Failure rate");
    await dialog.getByLabel("Topic").selectOption("orders");
    await dialog.getByLabel("Failed attempts (%)").fill("7");
    await dialog.getByRole("button", { name: "Create" }).click();
    await expect(row(page, "Rules", "orders")).toContainText("7% or more of attempts fail");
    const rule = (await api.get("/alerts/rules")).rules.at(-1);
    expect(rule).toMatchObject({ topic: "orders", group: null, threshold: 0.07, forMs: 60_000 });

    await expect(row(page, "Incidents", "orders / stock")).toContainText("TypeError: <b>sku</b>", { timeout: 60_000 });
    await expect(row(page, "Channels", "on-call")).toContainText("HTTP 503");
    await expect(page.locator("main")).not.toContainText("private-path");
    await expectAccessible(page);

    await page.getByRole("tab", { name: "Notices" }).click();
    await expect(row(page, "Notices", "on-call")).toContainText(/Waiting\s+HTTP 503/);
    expect(await isEndInSight(row(page, "Notices", "on-call").getByRole("link"))).toBe(true);
    await expect(button(row(page, "Notices", "on-call"), "Send now")).toBeInViewport({ ratio: 1 });
    await expectAccessible(page);
    await page.getByRole("tab", { name: "Alerts" }).click();
    // A retry may hold the channel at the moment of the click.
    await expect(async () => {
      await page.getByRole("button", { name: "Send test" }).click();
      await expect(page.getByText("on-call took the test notice.").first()).toBeVisible({ timeout: 3000 });
    }).toPass();
    const { headers, text } = hook.requests.find(({ json }) => json.type === "test")!;
    const signature = createHmac("sha256", Buffer.from(secret.replace("whsec_", ""), "base64"))
      .update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`)
      .digest("base64");
    expect(headers["webhook-signature"]).toBe(`v1,${signature}`);
  } finally {
    await api.request("DELETE", "/alerts/channels/on-call");
    await hook.close();
  }
});

test("a new viewer signs in, is offered no administration, and changes their own password", async ({ page, api }) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/admin?tab=users");
  await page.getByRole("button", { name: "Delete admin" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(dialog.getByRole("alert")).toContainText("last admin");
  await dialog.getByRole("button", { name: "Cancel" }).click();

  await page.getByRole("button", { name: "Add user" }).click();
  await dialog.getByLabel("Name").fill("Support");
  await dialog.getByLabel("Hide message bodies").check();
  await dialog.getByLabel("Password").fill("first password");
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(row(page, "Users", "support")).toContainText(/Viewer.*No bodies/);
  await expectAccessible(page);

  await page.context().clearCookies();
  await page.goto("/admin");
  await signIn(page, "Support", "first password");
  await expect(page.getByText("are for admins")).toBeVisible();
  await expect(page.getByRole("tab")).toHaveCount(0);

  await page.goto("/account");
  const change = async (current: string) => {
    await page.getByLabel("Current password").fill(current);
    await page.getByLabel("New password", { exact: true }).fill("second password");
    await page.getByLabel("New password again").fill("second password");
    await page.getByRole("button", { name: "Change password" }).click();
  };
  await change("a wrong one");
  await expect(page.getByText("The current password is wrong.")).toBeVisible();
  await expect(page.getByLabel("Current password")).toBeFocused();
  await expectAccessible(page);
  await change("first password");
  await expect(page.getByText("Your password is changed.")).toBeVisible();
  await api.delete("/users/support");
});

test("a rule can name any topic and group, character for character, and shows its exact threshold", async ({
  page,
  api,
}) => {
  const dialog = page.getByRole("dialog");
  const subject = { topic: "beyond-the-first-page", group: "two  spaces" };
  await page.route("**/names", (route) =>
    route.fulfill({ json: { topics: [{ name: subject.topic, groups: [subject.group] }] } }),
  );
  const { id } = await api.post("/alerts/rules", { kind: "failure_rate", topic: "exact", threshold: 0.125 });
  try {
    await page.goto("/admin");
    await expect(row(page, "Rules", "exact")).toContainText("12.5% or more of attempts fail");
    await button(page, "Add rule").click();
    await dialog.getByLabel("Topic").selectOption(subject.topic);
    await dialog.getByLabel("Group").selectOption({ index: 1 });
    expect(await dialog.getByLabel("Group").inputValue()).toBe(subject.group);
  } finally {
    await api.delete(`/alerts/rules/${id}`);
  }
});
