import { readFile } from "node:fs/promises";
import { groupPath } from "../test/support/broker.ts";
import { expect, test } from "./support/fixtures.ts";
import { deadLetters } from "./support/traffic.ts";

test("redriving a message that is already running, or gone, says so and shows no success", async ({ page, api }) => {
  const [running, gone] = await deadLetters(api, "orders", "stock", 2, () => "Error: no");
  const redriveAfter = async (id: string, meanwhile: () => Promise<unknown>) => {
    await page.goto(`/messages/${id}`);
    await expect(page.getByRole("button", { name: "Redrive" })).toBeVisible();
    await page.getByRole("button", { name: "Live" }).click();
    await meanwhile();
    await page.getByRole("button", { name: "Redrive" }).click();
  };
  const toast = page.locator("[data-sonner-toast]");

  await redriveAfter(running!, async () => {
    await api.post(`/messages/${running}/redrive`);
    await api.pull("orders", "stock");
  });
  await expect(toast).toHaveAttribute("data-type", "error");
  await expect(toast).toContainText(/This does not apply in the present state.*It is now Processing in stock/);
  await expect(page.getByText("A consumer holds it.")).toBeVisible();

  await redriveAfter(gone!, () => api.post(`/messages/${gone}/delete`));
  await expect(toast).toHaveAttribute("data-type", "error");
  await expect(page.getByText(/is not here|No group has a delivery/)).toBeVisible();
});

test("a message is retried, cancelled, archived, restored and redriven from the archive with its history", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "stock");
  const [id] = await api.publish("orders", { data: "x", delayMs: 86_400_000 });
  await page.goto(`/messages/${id}`);
  const stock = page.getByRole("region", { name: /^stock/ });
  const act = async (button: string, heading: RegExp) => {
    await stock.getByRole("button", { name: button, exact: true }).click();
    if (button === "Cancel")
      await page
        .getByRole("dialog", { name: "Cancel 1 delivery, in stock?" })
        .getByRole("button", { name: "Cancel" })
        .click();
    await expect(stock.getByRole("heading")).toHaveText(heading);
  };
  await expect(stock).toContainText("Not due until");
  await act("Retry now", /Pending/);
  await act("Cancel", /Cancelled\s*$/);
  await act("Archive", /Archived/);
  await act("Restore", /Cancelled\s*$/);
  await act("Archive", /Archived/);
  await act("Redrive", /Pending\s*$/);
  await expect(stock.getByRole("listitem")).toHaveText([
    /Published/,
    /Made due/,
    /Cancelled/,
    /Archived/,
    /Restored/,
    /Archived/,
    /Redriven/,
  ]);
  expect(await api.pull("orders", "stock")).toMatchObject([{ id }]);
});

test("a sentence says why each delivery waits, and which groups the message did not reach", async ({ page, api }) => {
  await api.putGroup("orders", "ordered", { filter: { routingKeys: ["#"] } });
  const [head] = await api.publish("orders", { data: "1", orderKey: "o-1" });
  await api.putGroup("orders", "halted", { paused: true });
  await api.putGroup("orders", "lonely");
  await api.putGroup("orders", "refunds", { filter: { routingKeys: ["refund.*"] } });
  const [id] = await api.publish("orders", { data: "2", orderKey: "o-1", routingKey: "order.paid" });
  await page.goto(`/messages/${id}`);
  await expect(page.getByRole("region", { name: /^ordered/ })).toContainText(
    `Waiting behind message ${head}, which holds the order key o-1`,
  );
  await expect(page.getByRole("region", { name: /^halted/ })).toContainText("because the group is paused");
  await expect(page.getByRole("region", { name: /^lonely/ })).toContainText("because no consumer is pulling");
  await expect(page.getByRole("region", { name: "Groups that it did not reach" })).toContainText(
    "refundsIts routing key does not match",
  );

  await api.putGroup("returns", "refunds", { filter: { routingKeys: ["refund.*"] } });
  const [unrouted] = await api.publish("returns", { data: "3" });
  await page.goto("/messages?unrouted=true&topic=returns");
  await page.getByRole("link", { name: unrouted, exact: true }).click();
  await expect(page.getByText("so no consumer gets it")).toBeVisible();

  await api.put("/topics/ticks", { stream: {} });
  for (const [topic, sentence] of [
    ["early", "waits for the topic's first lasting group"],
    ["ticks", "went to a stream"],
  ] as const) {
    await page.goto(`/messages/${(await api.publish(topic, { data: "4" }))[0]}`);
    await expect(page.getByText(sentence)).toBeVisible();
  }
  await page.goto("/topics/ticks?tab=settings");
  await page.getByRole("button", { name: "Delete topic" }).click();
  await expect(page.getByText("Its stream keeps 1 message")).toBeVisible();
});

test("large and binary bodies are shown on demand, and download byte for byte", async ({ page, api }) => {
  const bytes = Buffer.from([0, 255, 65, 66, 10]);
  const [large, binary] = await api.publish(
    "files",
    { data: `${"word ".repeat(40_000)}END` },
    { dataBase64: bytes.toString("base64") },
  );
  await page.goto(`/messages/${large}`);
  await expect(page.getByText("This body is 195.3 KiB.")).toBeVisible();
  await page.getByRole("button", { name: "Show it" }).click();
  await expect(page.getByTestId("body")).toContainText("word END");

  await page.goto(`/messages/${binary}`);
  await page.getByRole("button", { name: "Show it" }).click();
  await expect(page.getByTestId("body")).toHaveText("0000 00 ff 41 42 0a ..AB.");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the body" }).click();
  expect(await readFile(await (await download).path())).toEqual(bytes);
});

test("a message with more attempts than are kept shows the first 20, the last 80 and a count of the rest", async ({
  page,
  api,
}) => {
  await api.putGroup("orders", "stock", { maxRetries: 10_000, retryDelayMs: 0, backoff: "fixed" });
  const [id] = await api.publish("orders", { data: "x" });
  for (let attempt = 1; attempt <= 110; attempt++) {
    await api.ack(await api.pull("orders", "stock", { waitMs: 20_000 }), "retry", { error: "Error: again" });
  }
  await api.put(groupPath("orders", "stock"), { paused: true });
  await page.goto(`/messages/${id}`);
  const steps = page.getByRole("list", { name: "Timeline in stock" }).getByRole("listitem");
  await expect(steps).toHaveCount(102);
  await expect(steps.nth(21)).toHaveText("10 more attempts, counted but not kept");
  await expect(steps.last()).toContainText("Attempt 110 failed");
});
