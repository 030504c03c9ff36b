import { eventually, groupPath } from "../test/support/broker.ts";
import { button, field } from "./support/controls.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { consume, orders } from "./support/traffic.ts";

test("a group lists its fair keys, and a message shows its reason to wait, its progress and its result", async ({
  page,
  api,
}) => {
  await api.putGroup("imports", "importer", { maxInFlightPerFairKey: 1, leaseMs: 3_600_000 });
  const ids = await api.publish("imports", ...orders(4).map((order) => ({ ...order, fairKey: "big" })));
  const held = await api.pull("imports", "importer");
  await api.publish("imports", { data: "x", fairKey: "small", priority: 9 });
  await page.goto(groupPath("imports", "importer"));
  await expect(page.getByRole("table", { name: "Fair keys" }).getByRole("row")).toHaveText([
    /Waiting/,
    "big31",
    "small10",
  ]);

  const delivery = page.getByRole("region", { name: /^importer/ });
  await page.goto(`/messages/${ids[3]}`);
  await expect(delivery).toContainText("the fair key big has reached its limit of 1 in flight");
  await expect(delivery).toContainText(/1 delivery of a higher priority/);

  await api.post(`${groupPath("imports", "importer")}/extend`, {
    receipts: [held[0].receipt],
    progress: [{ done: 4 }],
  });
  await page.goto(`/messages/${held[0].id}`);
  await expect(delivery).toContainText('Progress{"done":4}');
  await api.ack(held, "success", { result: { rows: 10 } });
  await expect(delivery).toContainText('Result{"rows":10}');
});

test("the settings say how long the retries last and turn on the breaker, whose hold can be ended", async ({
  page,
  api,
}) => {
  const path = groupPath("sms", "gateway");
  await api.putGroup("sms", "gateway");
  await page.goto(`${path}?tab=settings`);
  await expect(page.getByText("The retries last about 1m 10s in all.")).toBeVisible();
  await field(page, "First retry after").fill("0s");
  await expect(page.getByText("The retries follow at once")).toBeVisible();
  await field(page, "Circuit breaker").selectOption("On");
  await button(page, "Save").click();
  await expect(button(page, "Discard changes")).toBeHidden();

  const [id] = await api.publish("sms", ...orders(100));
  await eventually(async () => {
    await consume(api, "sms", "gateway", { outcome: "retry", failWith: () => "Error: connect ECONNREFUSED" });
    return (await api.get(path)).breakerOpenedAt;
  });
  await page.goto(`/messages/${id}`);
  await expect(page.getByText("the group's breaker opened")).toBeVisible();
  await page.goto(path);
  const hold = page.getByText("The circuit breaker has held this group");
  await expect(hold).toBeVisible();
  await expectAccessible(page);
  await button(page, "Resume").click();
  await expect(hold).toBeHidden();
});
