import { expect, expectAccessible, test } from "./support/fixtures.ts";

test("a topic's schedules are put into words, and can be run, paused and deleted", async ({ page, api }) => {
  await api.putGroup("reports", "renderer");
  const schedule = { cron: "0 9 1 1 *", timeZone: "Asia/Shanghai", message: { data: "go" } };
  await api.put("/topics/reports/schedules/yearly", schedule);
  await page.goto("/topics/reports");
  const panel = page.getByRole("region", { name: "Schedules" });
  await expect(panel).toContainText(/At 09:00, on day 1 of the month, only in January.*Asia\/Shanghai.*None yet/);

  await panel.getByRole("button", { name: "Run now" }).click();
  const deliveries = await api.pull("reports", "renderer", { waitMs: 20_000 });
  await api.ack(deliveries);
  const run = panel.getByRole("link", { name: /^Succeeded, .* run by admin$/ });
  await expect(run).toHaveAttribute("href", `/messages/${deliveries[0].id}`);

  await panel.getByRole("button", { name: "Pause yearly" }).click();
  await expect(panel).toContainText("Paused");
  await expectAccessible(page);
  await panel.getByRole("button", { name: "Delete yearly" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(panel).toBeHidden();
});
