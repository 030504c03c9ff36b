import { groupPath, topicPath } from "../test/support/broker.ts";
import { drain, publishMany } from "../test/support/traffic.ts";
import { addHeader, button, field, fill, save } from "./support/controls.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";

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
