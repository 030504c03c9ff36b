import { groupPath, topicPath } from "../test/support/broker.ts";
import { addHeader, button, field, fill, save } from "./support/controls.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";

test("every setting of a group is saved, and what someone else changed meanwhile stays", async ({ page, api }) => {
  await api.putGroup("orders", "stock");
  await page.goto(`${groupPath("orders", "stock")}?tab=settings`);
  await fill(page, { Lease: "90" });
  await button(page, "Save").click();
  await expect(field(page, "Lease")).toHaveAccessibleDescription(/from 100ms to 12h, with its unit/);
  await expect(field(page, "Lease")).toBeFocused();

  await api.putGroup("orders", "stock", { maxRetries: 7 });
  await addHeader(page, "region", "eu");
  await fill(page, {
    "Routing keys": "order.paid\n order.*.eu \n",
    Lease: "1m 30s",
    "First retry after": "500ms",
    "Longest wait": "2h",
    Jitter: "0.5",
    "Deliveries a second": "2.5",
    "Processing at once": "4",
    "Longest backlog": "10,000",
    "Time to live": "3d",
    "Delete the group when idle for": "30d",
    "Forward to topic": "orders.dead",
    "Routing key of the copy": "dead",
  });
  const choices = {
    Backoff: "linear",
    Consuming: "paused",
    "When it is full": "reject",
    "When an ordered message dies": "block",
  };
  for (const [label, value] of Object.entries(choices)) await field(page, label).selectOption(value);
  await expectAccessible(page);
  await save(page);
  expect(await api.get(groupPath("orders", "stock"))).toMatchObject({
    filter: { routingKeys: ["order.paid", "order.*.eu"], headers: { match: "all", values: { region: "eu" } } },
    ...{
      leaseMs: 90_000,
      maxRetries: 7,
      backoff: "linear",
      retryDelayMs: 500,
      maxRetryDelayMs: 7_200_000,
      jitter: 0.5,
    },
    ...{ paused: true, ratePerSecond: 2.5, maxInFlight: 4, maxLength: 10_000, overflow: "reject", ttlMs: 259_200_000 },
    ...{
      expiresAfterMs: 2_592_000_000,
      deadLetter: { topic: "orders.dead", routingKey: "dead" },
      onOrderedDead: "block",
    },
  });

  await fill(page, { Retries: "" });
  await save(page);
  await expect(field(page, "Retries")).toHaveValue("3");
});

test("the publish form sends the body digit for digit, and says what became of it", async ({ page, api }) => {
  const data = '{"orderId": 9007199254740993, "price": 1.0,\n "2": 0, "1": 0}';
  for (const group of ["stock", "sms"]) await api.putGroup("orders", group);
  await page.goto(`${topicPath("orders")}?tab=publish`);
  await fill(page, { Body: "{oops" });
  await button(page, "Publish").click();
  await expect(field(page, "Body")).toHaveAccessibleDescription(/This is not JSON/);

  await fill(page, { Body: data, Key: "A-1", "Routing key": "order.paid", "Only these groups": "stock" });
  await fill(page, { "Order key": "c-1", "Dedup key": "once", "Time to live": "1h", Retries: "1" });
  await addHeader(page, "trace", "abc");
  await field(page, "Deliver").selectOption("delay");
  await fill(page, { Delay: "1ms" });
  await button(page, "Publish").click();
  await expect(page.getByText(/Published message \d+ to 1 group\./)).toBeVisible();
  await expectAccessible(page);
  expect(await api.pull("orders", "stock", { waitMs: 10_000 })).toMatchObject([
    {
      ...{ data, contentType: "application/json", key: "A-1", routingKey: "order.paid", headers: { trace: "abc" } },
      ...{ orderKey: "c-1", dedupKey: "once", ttlMs: 3_600_000, maxRetries: 1, deliverAt: expect.any(String) },
    },
  ]);
  await button(page, "Publish").click();
  await expect(page.getByText(/Not stored: message \d+ already has this dedup key/)).toBeVisible();
});
