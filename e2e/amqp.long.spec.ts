import amqp, { type GetMessage } from "amqplib";
import { isEndInSight } from "./support/controls.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";

const QUEUE = "celery@host/50% #1?";

async function connect(broker: { token: string; stdout(): string }, virtualHost: string) {
  const address = /amqp:\/\/([\d.:]+)/.exec(broker.stdout())?.[1];
  const connection = await amqp.connect(`amqp://billing:${broker.token}@${address}/${virtualHost}`);
  connection.on("error", () => {});
  return { connection, channel: await connection.createConfirmChannel() };
}

test("an admin follows a message through exchanges, binds a queue, and redrives a dead-letter queue", async ({
  page,
  broker,
}) => {
  const { connection, channel } = await connect(broker, "shop");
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

test("a forwarded dead letter is found by its cause, asks before a redrive, and its edited copy goes home", async ({
  page,
  broker,
  api,
}) => {
  const { connection, channel } = await connect(broker, "shop");
  await channel.assertQueue("parked");
  await channel.assertQueue("work", { deadLetterExchange: "", deadLetterRoutingKey: "parked" });
  channel.sendToQueue("work", Buffer.from("broken"), { messageId: "SO-1" });
  await channel.waitForConfirms();
  channel.reject((await channel.get("work")) as GetMessage, false);
  await expect.poll(async () => (await api.get("/errors?topic=shop")).total).toBe(1);

  await page.goto("/topics/shop/groups/work");
  await page.getByRole("link", { name: /^Rejected by a consumer/ }).click();
  await page.getByRole("row", { name: /SO-1/ }).getByRole("link").first().click();
  await page.getByRole("button", { name: "Redrive", exact: true }).click();
  await expect(page.getByRole("dialog").or(page.getByRole("alertdialog"))).toContainText("the work is done twice");
  await page.keyboard.press("Escape");

  const [copy] = (await api.get("/deliveries?topic=shop&group=parked")).deliveries;
  await page.goto(`/messages/${copy.id}`);
  await page.getByRole("button", { name: /More actions/ }).click();
  await page.getByRole("menuitem", { name: "Publish an edited copy" }).click();
  await page.getByRole("dialog").getByLabel("Body").fill("mended");
  await page.getByRole("button", { name: "Publish the copy" }).click();
  await expect(page.getByText(`An edited copy of message ${copy.id}`)).toBeVisible();
  expect(String(((await channel.get("work")) as GetMessage).content)).toBe("mended");

  await page.goto("/topics/shop?tab=routing");
  await expect(page.getByRole("row", { name: /work/ })).toContainText("No binding leads here");
  await connection.close();
});

for (const { locale, total, empty, panel, diedIn, why, some, all, confirm } of [
  {
    locale: "en-US",
    total: "and 3 in dead-letter queues",
    empty: "No dead letters",
    panel: "In dead-letter queues",
    diedIn: "Died in",
    why: "Rejected by the consumer (2)",
    some: "Redrive only these",
    all: "Redrive this queue",
    confirm: /^Redrive \d/,
  },
  {
    locale: "zh-CN",
    total: "死信队列中另有 3 条",
    empty: "没有死信",
    panel: "死信队列中的死信",
    diedIn: "来自",
    why: "拒绝 (2)",
    some: "只重投这些",
    all: "重投此队列",
    confirm: /^重投 \d/,
  },
]) {
  test.describe(locale, () => {
    test.use({ locale });

    test("the Dead letters page shows what waits in a dead-letter queue, and redrives it", async ({ page, broker }) => {
      const { connection, channel } = await connect(broker, `shop-${locale}`);
      const forward = (from: string, to: string, messageTtl?: number) =>
        channel.assertQueue(from, { deadLetterExchange: "", deadLetterRoutingKey: to, messageTtl });
      const lengths = () =>
        Promise.all([QUEUE, "mail", "parked"].map(async (queue) => (await channel.checkQueue(queue)).messageCount));
      await channel.assertQueue("parked");
      await forward(QUEUE, "parked");
      await forward("mail", "parked");
      await forward("stock", "stock.retry");
      await forward("stock.retry", "stock", 3_600_000);
      for (const queue of ["stock", QUEUE, QUEUE, "mail"]) {
        channel.sendToQueue(queue, Buffer.from("1001"));
        await channel.waitForConfirms();
        channel.reject((await channel.get(queue)) as GetMessage, false);
      }

      await page.goto("/");
      await expect(page.getByText(total)).toBeVisible();
      await page.goto("/dead-letters");
      const queues = page.getByRole("region", { name: panel });
      const source = queues
        .getByRole("listitem")
        .getByRole("listitem")
        .filter({ hasText: `${diedIn} ${QUEUE}` });
      await expect(source).toContainText(why);
      await expect(queues).toContainText(`${diedIn} mail`);
      await expect(queues).not.toContainText("stock");
      await expect(page.getByText(empty)).toHaveCount(0);
      await expectAccessible(page);

      await source.getByRole("link").click();
      await expect(page.getByRole("row", { name: /parked/ })).toHaveCount(2);
      await page.goBack();
      await source.getByRole("button", { name: some }).click();
      await page.getByRole("dialog").getByRole("button", { name: confirm }).click();
      await expect.poll(lengths).toEqual([2, 0, 1]);

      await page.goto("/dead-letters");
      await queues.getByRole("button", { name: all }).click();
      await page.getByRole("dialog").getByRole("button", { name: confirm }).click();
      await expect.poll(lengths).toEqual([2, 1, 0]);
      await page.goto("/dead-letters");
      await expect(page.getByText(empty)).toBeVisible();
      await connection.close();
    });
  });
}

test("a queue's forms say where its dead letters go, and a stale edit of a binding saves nothing", async ({
  page,
  broker,
  api,
}) => {
  const { connection, channel } = await connect(broker, "shop");
  await channel.assertQueue("work", { deadLetterExchange: "amq.fanout" });
  await channel.bindQueue("work", "amq.topic", "refund.*");
  const dialog = page.getByRole("dialog");
  await page.goto("/topics/shop/groups/work?tab=bindings");
  await page.getByRole("button", { name: "Change amq.topic → work refund.*" }).click();
  await dialog.getByLabel("Routing key").fill("refund.us");
  await channel.unbindQueue("work", "amq.topic", "refund.*");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByRole("alert")).toContainText("Someone else has changed or removed this binding");
  expect((await api.get("/topics/shop/bindings")).bindings).toEqual([]);
  await dialog.getByRole("button", { name: "Cancel" }).click();

  await page.getByRole("tab", { name: "Settings" }).click();
  await expect(page.getByText("dead-letter exchange, amq.fanout")).toBeVisible();
  await expect(page.getByText("Where it started")).toBeHidden();
  await expect(page.getByText("hardly ever run out")).toBeVisible();
  await page.getByLabel("Forward to topic").fill("parked");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(dialog).toContainText("no longer go to this queue’s dead-letter exchange");
  await dialog.getByRole("button", { name: "Save anyway" }).click();
  await expect.poll(async () => (await api.get("/topics/shop/queues/work")).deadLetter).toBeNull();
  await connection.close();
});

test("a long name keeps its end in sight", async ({ page, broker }) => {
  const name = "com.example.fulfilment.shipping.notifications.order-shipment-label-created.retry";
  const { connection, channel } = await connect(broker, "long-names");
  await channel.assertQueue(name);
  await channel.bindQueue(name, "amq.topic", "#");
  channel.sendToQueue(name, Buffer.from("1001"));
  await channel.waitForConfirms();
  await connection.close();

  for (const [path, role] of [
    ["/messages?topic=long-names", "table"],
    ["/topics/long-names?tab=exchanges", "figure"],
    ["/topics/long-names?tab=exchanges", "table"],
  ] as const) {
    await page.goto(path);
    const shown = page.getByRole(role).getByText(name, { exact: true }).first();
    expect(await isEndInSight(shown), `the ${role} of ${path}`).toBe(true);
  }
  await expectAccessible(page);
});
