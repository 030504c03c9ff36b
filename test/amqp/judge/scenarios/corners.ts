import { setTimeout as sleep } from "node:timers/promises";
import { typed } from "../../raw-client.ts";
import type { Scenario } from "../run.ts";
import { QUORUM } from "./queues.ts";

const STREAM = { "x-queue-type": "stream" };
const TO_DEAD = { "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead" };

/** What clients' own test suites look at, and applications seldom do. */
export const corners: Record<string, Scenario> = {
  async "any call after a refused publish meets the refusal"(run) {
    const c = await run.channel();
    await c.exchange("inner", "direct", { internal: true });
    for (const [name, fields] of [
      ["basic.qos", {}],
      ["basic.recover", { requeue: true }],
      ["basic.cancel", { consumerTag: "none" }],
      ["confirm.select", {}],
      ["tx.select", {}],
    ] as const) {
      for (const exchange of ["inner", "missing"]) {
        await c.open();
        c.publish(exchange, "");
        await c.call(name, fields);
      }
    }
  },

  async "a consumer without acks waits while a global prefetch is used up"(run) {
    const c = await run.channel();
    for (const queue of ["a", "b"]) await c.declare(queue);
    await c.qos(1, true);
    await c.consume("a", "a");
    await c.fill("a", "1");
    await c.consume("b", "b", { noAck: true });
    await c.fill("b", "2", "3");
    c.ack(1);
  },

  async "a message with a TTL of zero is not delivered twice"(run) {
    const c = await run.channel();
    await c.declare("dead");
    await c.declare("of queue", { ...TO_DEAD, "x-message-ttl": 0 });
    await c.declare("of message", TO_DEAD);
    for (const [index, queue] of ["of queue", "of message"].entries()) {
      await c.consume(queue, queue);
      await run.settle();
      c.publish("", queue, "m", index === 0 ? {} : { expiration: "0" });
      await c.deliveries(1);
      await sleep(5);
      c.nack(index + 1, true);
      await c.untilCount("dead", index + 1);
    }
  },

  async "names differ by case, spaces and accents, and may hold any character"(run) {
    const c = await run.channel();
    const names = [
      "q",
      "Q",
      "q ",
      " q",
      "é",
      "e\u0301",
      "e",
      "😀",
      "😁",
      "a\0b",
      "a\0c",
      "%",
      "a/b",
      "\\",
      "'",
      "__proto__",
      "ü".repeat(127),
    ];
    for (const name of names) {
      await c.declare(name);
      await c.exchange(name, "direct");
      await c.bind(name, name, name);
    }
    for (const name of names) c.publish(name, name, name, { messageId: name, headers: { [name]: name } });
    for (const name of names) await c.drain(name);
  },

  async "empty properties are not absent ones"(run) {
    const c = await run.channel();
    await c.declare("q", TO_DEAD);
    await c.declare("dead");
    c.publish("", "q", "", { headers: {}, contentType: "", messageId: "", replyTo: "", priority: 0, deliveryMode: 0 });
    c.publish("", "q", "{", { contentType: "application/json", contentEncoding: "gzip", deliveryMode: 1 });
    c.publish("", "q", "", { headers: { "": "", traceparent: "wrong", "glassmq-origin-id": "1", "x-delay": 60_000 } });
    for (let count = 0; count < 3; count++) c.nack((await c.get("q")).deliveryTag, false);
    await run.settle();
    await c.drain("dead");
  },

  async "a delivery from a deleted queue can still be answered"(run) {
    const c = await run.channel();
    await c.declare("dead");
    await c.declare("q", TO_DEAD);
    await c.qos(3);
    await c.consume("q");
    await c.fill("q", "1", "2", "3");
    await c.call("queue.delete", { queue: "q" });
    await run.settle();
    await c.declare("q");
    await c.consume("q");
    c.ack(1);
    c.nack(2, true);
    c.nack(3, false);
    await c.fill("q", "4");
    await c.drain("dead");
  },

  async "a get passes an exclusive or single active consumer"(run) {
    const c = await run.channel();
    for (const [queue, args, exclusive] of [
      ["exclusive", {}, true],
      ["single", { "x-single-active-consumer": true }, false],
    ] as const) {
      await c.declare(queue, args);
      await c.qos(1);
      await c.consume(queue, queue, { exclusive, noLocal: true });
      await c.fill(queue, "1", "2");
      await c.get(queue);
    }
  },

  async "a transaction holds back rejects, and a recover passes over what it has answered"(run) {
    const c = await run.channel();
    await c.declare("dead");
    await c.declare("q", TO_DEAD);
    await c.fill("q", "1", "2", "3");
    await c.call("tx.select");
    for (let count = 0; count < 3; count++) await c.get("q");
    c.nack(1, false);
    c.nack(2, true);
    await c.call("basic.recover", { requeue: true });
    await c.check("q");
    await c.check("dead");
    await c.call("tx.commit");
    await run.settle();
    await c.drain("q");
    await c.drain("dead");
  },

  async "arguments may be of any width, and unknown ones of any type"(run) {
    const c = await run.channel();
    for (const [index, value] of [
      typed("byte", 100),
      typed("short", 100),
      typed("long", 100n),
      typed("double", 100),
      "100",
      null,
    ].entries()) {
      await c.declare("q", { "x-max-length": value, "x-ha-policy": index, own: { nested: [index] } });
    }
    await c.consume("q", "t", { arguments: { "x-cancel-on-ha-failover": true, own: [1] } });
    await c.consume("q", "u", { arguments: { "x-cancel-on-ha-failover": "yes" } });
    await c.declare("timeout", { "x-consumer-timeout": 60_000 });
    await c.declare("null", { "x-dead-letter-exchange": null });
    await c.declare("type", { "x-queue-type": null });
    await c.declare("undefined", { "x-queue-type": "undefined" });
    await c.declare("qq", { ...QUORUM, "x-max-priority": 5 });
    await c.declare("qq2", { ...QUORUM, "x-overflow": "reject-publish-dlx" });
    await c.declare("qq3", { ...QUORUM, "x-queue-mode": "lazy" });
    await c.declare("qq3", { ...QUORUM, "x-queue-leader-locator": "balanced", "x-quorum-target-group-size": 3 });
    await c.declare("qq3");
    await c.declare("s", { ...STREAM, "x-stream-filter-size-bytes": 32 });
  },

  async "a passive declare looks only at the name"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-max-length": 1 });
    await c.declare(
      "q",
      { "x-max-length": "no" },
      { passive: true, durable: false, exclusive: true, autoDelete: true },
    );
    await c.exchange("amq.topic", "nonsense", { passive: true });
    await c.exchange("", "direct", { passive: true });
    await c.check("");
  },

  async "a mandatory reply, and a reply to a caller that has gone"(run) {
    const [caller, server] = [await run.channel(), await run.connection().channel()];
    await server.declare("rpc");
    await server.call("confirm.select");
    await caller.consume("amq.rabbitmq.reply-to", "t", { noAck: true });
    caller.publish("", "rpc", "ask", { replyTo: "amq.rabbitmq.reply-to" });
    await run.settle();
    const { replyTo } = (await server.get("rpc", true)).properties;
    server.publish("", replyTo, "answer", {}, { mandatory: true });
    await run.settle();
    await caller.close();
    server.publish("", replyTo, "late");
    await run.settle();
    await server.check(replyTo);
  },

  async "a stream takes dead letters"(run) {
    const c = await run.channel();
    await c.declare("dead", STREAM);
    await c.declare("q", TO_DEAD);
    c.publish("", "q", "1", { deliveryMode: 2 });
    c.nack((await c.get("q")).deliveryTag, false);
    await c.qos(10);
    await c.consume("dead", "t", { arguments: { "x-stream-offset": "first" } });
    await c.deliveries(1);
  },

  async "headers larger than a frame reach a consumer with small frames"(run) {
    const c = await run.channel();
    const small = await run.connection({ tune: { frameMax: 8192 } }).channel();
    await c.declare("q");
    c.publish("", "q", "m", { headers: { large: "x".repeat(100_000) } });
    await run.settle();
    await small.get("q");
  },

  async "a reject of tag zero, and an ack of many up to a tag that is answered"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.fill("q", "1", "2");
    c.ack(0, true);
    c.nack(0, true, true);
    await c.get("q");
    c.send("basic.reject", { deliveryTag: 0, requeue: true });
    await run.settle();
    await c.get("q");
    await c.get("q");
    c.ack(2);
    c.ack(2, true);
  },

  async "an auto-delete queue outlives gets, and drops what its last consumer held"(run) {
    const c = await run.channel();
    await c.declare("dead");
    await c.declare("q", TO_DEAD, { autoDelete: true });
    await c.fill("q", "1", "2");
    await c.get("q");
    await c.close();
    await c.consume("q");
    await run.settle();
    await c.call("basic.cancel", { consumerTag: "t" });
    c.nack(2, false, true);
    await run.settle();
    await c.check("q");
    await c.drain("dead");
  },

  async "a quorum queue takes no notice of an exclusive consumer"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-queue-type": "quorum" });
    await c.declare("single", { "x-queue-type": "quorum", "x-single-active-consumer": true });
    await c.consume("q", "a", { exclusive: true });
    await c.consume("q", "b", { exclusive: true });
    await c.consume("single", "c", { exclusive: true });
  },

  async "requeues after a cancel count toward the delivery limit"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-queue-type": "quorum", "x-delivery-limit": 1 });
    await c.fill("q", "1");
    for (const tag of [1, 2]) {
      await c.consume("q", `t${tag}`);
      await c.deliveries(1);
      await c.call("basic.cancel", { consumerTag: `t${tag}` });
      c.nack(tag, true);
      await run.settle();
    }
    await c.get("q");
  },
};
