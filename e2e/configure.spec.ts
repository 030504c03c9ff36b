import type { Page } from "@playwright/test";
import { groupPath, topicPath } from "../test/support/broker.ts";
import { drain, publishMany } from "../test/support/traffic.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";

const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

async function addHeader(page: Page, name: string, value: string) {
  await button(page, "Add header").click();
  await fill(page, { "Name of header 1": name, "Value of header 1": value });
}

async function save(page: Page) {
  await button(page, "Save").click();
  await expect(button(page, "Discard changes")).toBeHidden();
}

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

test("a topic and a group are created, changed and deleted, with the count stated first", async ({ page, api }) => {
  const topic = "billing:eu.订单";
  await api.put(topicPath("taken"), { description: "Mine" });
  await page.goto("/");
  await button(page, "New topic").click();
  await fill(page, { Name: "taken", Description: "Invoices" });
  await button(page, "Create").click();
  await expect(page.getByText("This name is taken.")).toBeVisible();
  await fill(page, { Name: topic, "Stream partitions": "2" });
  await button(page, "Create").click();
  await expect(page.getByRole("heading", { name: topic, level: 1 })).toBeVisible();

  await page.getByRole("tab", { name: "Settings" }).click();
  await expect(field(page, "Stream partitions")).toBeDisabled();
  await fill(page, { Owner: "Finance", "Key path": "invoice.id", "Deduplication window": "1h", "Archive after": "2h" });
  await fill(page, { "Delete after": "7d", "Keep offsets for": "1d", "Bytes to keep": "1,000,000" });
  await expectAccessible(page);
  await save(page);
  expect(await api.get(topicPath(topic))).toMatchObject({
    ...{ description: "Invoices", owner: "Finance", keyPath: "invoice.id", dedupWindowMs: 3_600_000 },
    ...{ archiveAfterMs: 7_200_000, deleteAfterMs: 604_800_000 },
    stream: { partitions: 2, maxAgeMs: 86_400_000, maxBytes: 1_000_000 },
  });

  await publishMany(api, topic, 3);
  await button(page, "New group").click();
  await fill(page, { Name: "ledger" });
  await button(page, "Create").click();
  await expect(page.getByRole("heading", { name: "ledger", level: 1 })).toBeVisible();
  await page.getByRole("tab", { name: "Settings" }).click();
  await button(page, "Delete group").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Delete ledger and its 3 deliveries?3 unfinished and 0 dead");
  await dialog.getByRole("button", { name: "Delete group" }).click();
  await expect(page.getByRole("heading", { name: topic, level: 1 })).toBeVisible();

  await page.getByRole("tab", { name: "Settings" }).click();
  await button(page, "Delete topic").click();
  await dialog.getByRole("button", { name: "Delete topic" }).click();
  await expect(page).toHaveURL("/");
  expect((await api.get("/topics")).topics).toMatchObject([{ name: "taken", description: "Mine" }]);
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

test("the routing tester shows which groups a key reaches, and why not the others", async ({ page, api }) => {
  await api.putGroup("orders", "europe", { filter: { routingKeys: ["order.*.eu"] } });
  await api.putGroup("orders", "vip", { filter: { headers: { values: { tier: "gold" } } } });
  await page.goto(`${topicPath("orders")}?tab=routing`);
  await expect(page.getByRole("row", { name: /europe/ })).toContainText("Routing key does not match");
  await fill(page, { "Routing key": "order.paid.eu" });
  await expect(page.getByText("Reaches 1 of 2 groups")).toBeVisible();
  await expect(page.getByRole("row", { name: /vip/ })).toContainText("Headers do not match");
  await expectAccessible(page);
  await addHeader(page, "tier", "gold");
  await expect(page.getByText("Reaches 2 of 2 groups")).toBeVisible();
});

test("a blocked order key shows its line and leads to the message that holds it", async ({ page, api }) => {
  await api.putGroup("orders", "stock", { onOrderedDead: "block" });
  const [head] = await publishMany(api, "orders", 4, () => ({ orderKey: "customer-7" }));
  await drain(api, "orders", "stock", "dead");
  await page.goto(`${groupPath("orders", "stock")}?tab=blocked`);
  const row = page.getByRole("row", { name: /customer-7/ });
  await expect(row.getByRole("cell")).toHaveText(["customer-7", "3", head!, /Dead/]);
  await expect(row.getByRole("link")).toHaveAttribute("href", `/messages/${head}`);
  await expectAccessible(page);
});

test("a partition is browsed from its end, from a reader, an offset or a time", async ({ page, api }) => {
  await api.put(topicPath("clicks"), { stream: { partitions: 1 } });
  await publishMany(api, "clicks", 60);
  await api.put(`${topicPath("clicks")}/partitions/0/readers/warehouse`, { offset: "12" });
  await page.goto(`${topicPath("clicks")}?tab=stream`);
  await expect(page.getByRole("tab").first()).toHaveText("Stream");
  const firstOffset = page.getByRole("table", { name: "Messages of the partition" }).getByRole("cell").first();
  await expect(firstOffset).toHaveText("35");
  await expect(page.getByText("48 behind")).toBeVisible();
  await expectAccessible(page);
  await button(page, "Older").click();
  await expect(firstOffset).toHaveText("10");
  await button(page, "at offset 12").click();
  await expect(firstOffset).toHaveText("12");
  await fill(page, { Time: "2020-01-01T00:00" });
  await button(page, "Go to time").click();
  await expect(firstOffset).toHaveText("0");
  await fill(page, { Offset: "58" });
  await button(page, "Go to offset").click();
  await expect(firstOffset).toHaveText("58");
  await page.goBack();
  await expect(firstOffset).toHaveText("0");
});
