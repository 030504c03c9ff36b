import { typed } from "../../raw-client.ts";
import type { Scenario } from "../run.ts";
import { QUORUM } from "./queues.ts";

const EVERY_TYPE = {
  bool: true,
  byte: typed("byte", -128),
  unsignedbyte: typed("unsignedbyte", 255),
  short: typed("short", -32_768),
  unsignedshort: typed("unsignedshort", 65_535),
  signedint: typed("signedint", -(2 ** 31)),
  unsignedint: typed("unsignedint", 2 ** 32 - 1),
  long: typed("long", -(2n ** 63n)),
  float: typed("float", 1.5),
  double: typed("double", 1),
  decimal: typed("decimal", { scale: 2, digits: 1999 }),
  timestamp: typed("timestamp", 1_700_000_000n),
  text: "naïve 消息",
  notText: typed("longstr", Buffer.from([0xff, 0])),
  binary: typed("binary", Buffer.from("abc")),
  nothing: null,
  nested: { list: [1, "two", null, [], { deep: {} }], "": "" },
};

export const publishing: Record<string, Scenario> = {
  async "every property and field type comes back as it was sent"(run) {
    const c = await run.channel();
    await c.declare("q");
    c.publish("", "q", Buffer.from([0, 0xff, 0xce, 39, 92]), {
      contentType: "application/x-anything",
      contentEncoding: "gzip",
      headers: EVERY_TYPE,
      deliveryMode: 2,
      priority: 200,
      correlationId: "c",
      replyTo: "r",
      expiration: "600000",
      messageId: "m",
      timestamp: 1_700_000_000n,
      type: "t",
      userId: run.login.username,
      appId: "a",
      clusterId: "k",
    });
    c.publish("", "q", "", { headers: {}, deliveryMode: 1, priority: 0 });
    c.publish("", "q", "\uFEFF消息\r\n");
    await c.drain("q");
  },

  async "a large body travels in small frames"(run) {
    const small = await run.connection({ tune: { frameMax: 8192 } }).channel();
    await small.declare("q");
    for (const size of [8184, 8185, 300_000]) small.publish("", "q", Buffer.alloc(size, "ÿ0123456", "latin1"));
    await small.drain("q");
    run.lines.push(`largest frame ${small.client.largestFrame}`);
  },

  async "a wrong expiration or user id is refused"(run) {
    const c = await run.channel();
    await c.declare("q");
    const expirations = ["soon", "", "-1", "1.5", "10 ", "315360000001"];
    for (const properties of [...expirations.map((expiration) => ({ expiration })), { userId: "other" }]) {
      await c.open();
      c.publish("", "q", "m", properties);
      await run.settle();
    }
    await c.check("q");
  },

  async "confirms count from the select, and cover what is routed nowhere"(run) {
    const c = await run.channel();
    await c.declare("q");
    c.publish("", "q", "unconfirmed");
    await c.call("confirm.select");
    c.publish("", "q");
    c.publish("", "nowhere");
    await c.call("confirm.select");
    c.publish("amq.direct", "nowhere", "returned", { messageId: "1" }, { mandatory: true });
    c.publish("", "q", "kept", {}, { mandatory: true });
    await run.settle();
    await c.check("q");
  },

  async "a return comes before its confirm"(run) {
    const c = await run.channel();
    await c.call("confirm.select");
    c.publish("", "nowhere", "m", {}, { mandatory: true });
    run.lines.push((await c.client.next(c.id)).name, (await c.client.next(c.id)).name);
  },

  async "a transaction publishes and acknowledges only when it commits"(run) {
    const [c, watcher] = [await run.channel(), await run.channel()];
    await c.declare("q");
    await c.call("tx.select");
    await c.fill("q", "rolled back");
    await c.call("tx.rollback");
    c.publish("", "nowhere", "m", {}, { mandatory: true });
    await c.fill("q", "1", "2", "3");
    await watcher.check("q");
    await c.call("tx.commit");
    await run.settle();
    for (let count = 0; count < 3; count++) await c.get("q");
    c.ack(2, true);
    await c.call("tx.rollback");
    c.ack(1);
    c.nack(2, true);
    await run.settle();
    await watcher.check("q");
    await c.call("tx.commit");
    await c.call("tx.commit");
    c.ack(3);
    c.publish("", "q", "never committed");
    await c.close();
    await run.settle();
    await watcher.drain("q");
  },

  async "transactions and confirms exclude each other"(run) {
    const c = await run.channel();
    for (const name of ["tx.commit", "tx.rollback", "tx.select", "tx.select", "confirm.select"] as const)
      await c.call(name);
    await c.call("confirm.select");
    await c.call("tx.select");
    await c.call("tx.select");
    c.publish("missing", "");
  },

  async "an ack in a transaction frees prefetch at the commit"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.fill("q", "1", "2");
    await c.call("tx.select");
    await c.qos(1);
    await c.consume("q");
    await run.settle();
    c.ack(1);
    await run.settle();
    await c.call("tx.commit");
  },

  async "a priority queue gives the highest first, up to its maximum"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-max-priority": 3 });
    await c.declare("plain");
    for (const queue of ["q", "plain"]) {
      for (const priority of [1, undefined, 3, 0, 9, 2, 3]) c.publish("", queue, "m", { priority });
      c.nack((await c.get(queue)).deliveryTag, true);
      await c.drain(queue);
    }
  },

  async "a quorum queue has two priorities"(run) {
    const c = await run.channel();
    await c.declare("q", QUORUM);
    for (const priority of [0, 4, 5, 9]) c.publish("", "q", "m", { priority });
    await run.settle();
    await c.drain("q");
  },

  async "a reply reaches the channel that consumes amq.rabbitmq.reply-to"(run) {
    const [caller, server] = [await run.channel(), await run.connection().channel()];
    const replyTo = "amq.rabbitmq.reply-to";
    await server.declare("rpc");
    caller.publish("", "rpc", "m", { replyTo });
    await run.settle();
    await caller.consume(replyTo);
    await caller.consume(replyTo, "a", { noAck: true });
    await caller.consume(replyTo, "b", { noAck: true });
    await caller.declare(replyTo);
    await caller.consume(replyTo, "t", { noAck: true });
    await caller.check(replyTo);
    caller.publish("", "rpc", "ping", { replyTo, correlationId: "1" });
    await run.settle();
    const address = (await server.get("rpc", true)).properties.replyTo;
    await server.check(address);
    await server.call("confirm.select");
    server.publish("", address, "pong", { correlationId: "1" });
    await run.settle();
    await caller.call("basic.cancel", { consumerTag: "t" });
    server.publish("", address, "too late");
    await run.settle();
    await server.check(address);
  },
};
