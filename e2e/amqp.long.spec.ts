import amqp, { type GetMessage } from "amqplib";
import { expect, expectAccessible, test } from "./support/fixtures.ts";

const QUEUE = "celery@host/50% #1?";

test("an admin follows a message through exchanges, binds a queue, and redrives a dead-letter queue", async ({
  page,
  broker,
}) => {
  const address = /amqp:\/\/([\d.:]+)/.exec(broker.stdout())?.[1];
  const connection = await amqp.connect(`amqp://billing:${broker.token}@${address}/shop`);
  connection.on("error", () => {});
  const channel = await connection.createConfirmChannel();
  await channel.assertExchange("orders", "topic");
  await channel.assertQueue("parked");
  await channel.assertQueue(QUEUE, { deadLetterExchange: "", deadLetterRoutingKey: "parked" });
  await channel.bindQueue(QUEUE, "orders", "order.*");
  channel.publish("orders", "order.paid", Buffer.from("1001"), { messageId: "SO-1001" });
  await channel.waitForConfirms();
  channel.reject((await channel.get(QUEUE)) as GetMessage, false);
  await channel.prefetch(7);
  const received: string[] = [];
  await channel.consume(QUEUE, (message) => received.push(String(message?.content)));

  await page.goto("/topics/shop?tab=exchanges");
  await page.getByLabel("Publish to").selectOption({ label: "orders" });
  await page.getByLabel("Routing key").fill("refund.paid");
  await expect(page.getByText("It reaches no queue, so it would be dropped.")).toBeVisible();
  await page.getByRole("button", { name: "Add binding" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("From exchange").selectOption("orders");
  await dialog.getByLabel("To", { exact: true }).fill(QUEUE);
  await dialog.getByLabel("Routing key").fill("refund.#");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText(`It reaches 1 queue: ${QUEUE}.`)).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("link", { name: QUEUE }).first().click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(QUEUE);
  await page.getByRole("tab", { name: "Consumers" }).click();
  await expect(page.getByRole("table", { name: "Connections" })).toContainText(/billing.*7/);

  await page.goto("/messages?topic=shop&group=parked");
  await page
    .getByRole("row", { name: /SO-1001/ })
    .getByRole("link")
    .first()
    .click();
  await page.getByRole("button", { name: `Redrive to ${QUEUE}` }).click();
  await expect.poll(() => received).toEqual(["1001"]);
  await connection.close();
});
