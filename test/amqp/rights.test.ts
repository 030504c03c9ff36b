import { afterAll, beforeAll, expect, test } from "vitest";
import { tokenWith } from "../access/support.ts";
import { groupPath } from "../support/broker.ts";
import { type AmqpBroker, amqpBroker, connect, openTopic } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

const open = (...queues: string[]) => openTopic(mq, queues);

test("temporary queues leave nothing in the audit log, and do not take the lock that publishes share", async () => {
  const { topic, channel, connection } = await open("lasting");
  const versionOf = async () => (await mq.broker.engine.catalog.reload(topic))?.version;
  const before = await versionOf();
  const { queue } = await channel.assertQueue("", { exclusive: true });
  await channel.bindQueue(queue, "amq.fanout", "");
  await channel.bindQueue("lasting", "amq.fanout", "");
  await connection.close();
  expect(
    (await mq.get(`/audit?topic=${topic}`)).entries.map(({ action, target }: any) => `${action} ${target}`),
  ).toEqual(["binding.create lasting", "group.create lasting"]);
  expect(await versionOf()).toBe(before);
});

test("a token's rights and limits apply", async () => {
  const { topic } = await open("a", "b");
  const refusal = async (scopes: string[], act: (channel: any) => Promise<unknown>, limits: object = {}) => {
    const { channel, errors } = await connect(mq, topic, (await tokenWith(mq, scopes, limits)).token);
    await act(channel).catch(() => {});
    return errors[0]?.code ?? "allowed";
  };
  const publish = (channel: any) => {
    channel.sendToQueue("a", Buffer.from("x"));
    return channel.waitForConfirms();
  };
  const OWN = { groups: ["own"] };
  const ownTemporary = (channel: any) =>
    channel.assertQueue("t", { autoDelete: true }).then(() => channel.deleteQueue("t"));
  expect({
    publish: await refusal(["publish"], publish),
    deadLetterElsewhere: await refusal(
      ["consume"],
      (channel) => channel.assertQueue("own", { deadLetterExchange: "" }),
      OWN,
    ),
    bindExchanges: await refusal(["consume"], (channel) => channel.bindExchange("amq.fanout", "amq.topic", "#"), OWN),
    alternateElsewhere: await refusal(
      ["consume"],
      (channel) => channel.assertExchange("ae", "direct", { alternateExchange: "amq.fanout" }),
      OWN,
    ),
    bindAsPublisher: await refusal(["publish"], (channel) => channel.bindExchange("amq.fanout", "amq.topic", "#")),
    bindAgain: await refusal(["consume"], (channel) => channel.bindExchange("amq.fanout", "amq.topic", "#"), OWN),
    lookElsewhere: await refusal(["consume"], (channel) => channel.checkQueue("a"), OWN),
    publishAsConsumer: await refusal(["consume"], publish),
    getAsPublisher: await refusal(["publish"], (channel) => channel.get("a")),
    declareAsReader: await refusal(["read"], (channel) => channel.assertQueue("c")),
    purge: await refusal(["publish", "consume"], (channel) => channel.purgeQueue("a")),
    deleteLasting: await refusal(["consume"], (channel) =>
      channel.assertQueue("c").then(() => channel.deleteQueue("c")),
    ),
    deleteOwnTemporary: await refusal(["consume"], ownTemporary),
    declareTemporary: await refusal(["consume"], (channel) => channel.assertQueue("t", { autoDelete: true })),
    deleteOthersTemporary: await refusal(["consume"], ownTemporary),
    deleteExchange: await refusal(["publish"], (channel) => channel.deleteExchange("x")),
    ownGroup: await refusal(["consume"], (channel) => channel.consume("a", () => {}), { groups: ["a"] }),
    otherGroup: await refusal(["consume"], (channel) => channel.consume("b", () => {}), { groups: ["a"] }),
  }).toEqual({
    publish: "allowed",
    publishAsConsumer: 403,
    getAsPublisher: 403,
    declareAsReader: 403,
    purge: 403,
    deleteLasting: 403,
    deadLetterElsewhere: 403,
    bindExchanges: 403,
    alternateElsewhere: 403,
    bindAsPublisher: "allowed",
    bindAgain: "allowed",
    lookElsewhere: 403,
    deleteOwnTemporary: "allowed",
    declareTemporary: "allowed",
    deleteOthersTemporary: 403,
    deleteExchange: 403,
    ownGroup: "allowed",
    otherGroup: 403,
  });
  const limited = await tokenWith(mq, ["admin"], { topics: ["another"] });
  await expect(connect(mq, topic, limited.token)).rejects.toThrow(/ConnectionClose/);
});

test("a connection follows its newest token, and ends with that or with its topic", async () => {
  const { topic, closed } = await open();
  const [old, token, weaker] = [
    await tokenWith(mq, ["consume"]),
    await tokenWith(mq, ["consume"]),
    await tokenWith(mq, ["read"]),
  ];
  const [revoked, refused] = [await connect(mq, topic, old.token), await connect(mq, topic, old.token)];
  void refused.connection.updateSecret(Buffer.from(weaker.token), "renewal").catch(() => {});
  expect((await refused.closed)?.message).toMatch(/530/);
  await revoked.connection.updateSecret(Buffer.from(token.token), "renewal");
  await mq.delete(`/tokens/${token.id}`);
  expect((await revoked.closed)?.message).toMatch(/320.*revoked/);
  await mq.delete(`/topics/${topic}`);
  expect((await closed)?.message).toMatch(/320.*is deleted/);
});

test("the virtual host / is the topic amqp", async () => {
  const { channel } = await connect(mq, "%2F");
  await channel.assertQueue("root");
  expect(await mq.get(groupPath("amqp", "root"))).toMatchObject({
    maxRetries: 1_000_000,
    retryDelayMs: 0,
    queue: { type: "classic" },
  });
});
