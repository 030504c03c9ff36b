import { setTimeout as sleep } from "node:timers/promises";
import { typed } from "../../raw-client.ts";
import type { Scenario } from "../run.ts";

export const QUORUM = { "x-queue-type": "quorum" };
export const STREAM = { "x-queue-type": "stream" };

export const queues: Record<string, Scenario> = {
  async "a declare counts ready messages and consumers"(run) {
    const c = await run.channel();
    await c.check("q");
    await c.declare("q");
    await c.fill("q", "1", "2", "3", "4");
    await c.declare("q");
    await c.get("q");
    await c.qos(1);
    await c.consume("q");
    await run.settle();
    await c.check("q");
  },

  async "a queue can be declared again only as it is"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-message-ttl": typed("short", 1000) });
    await c.declare("q", { "x-message-ttl": 1000, unknown: 1, "x-queue-type": "classic" });
    await c.declare("q", {}, { durable: false });
    for (const flag of ["autoDelete", "exclusive"]) await c.declare("q", {}, { [flag]: true });
    await c.declare("q");
    await c.declare("q", { "x-message-ttl": 2000 });
    await c.declare("q", { "x-message-ttl": "1000" });
    const others = { "x-expires": 9, "x-dead-letter-exchange": "x", "x-max-length": 1, "x-max-priority": 1, ...QUORUM };
    const more = { "x-overflow": "drop-head", "x-queue-mode": "lazy", "x-single-active-consumer": true };
    for (const [name, value] of Object.entries({ ...others, ...more, "x-delivery-limit": 1 })) {
      await c.declare("q", { "x-message-ttl": 1000, [name]: value });
    }
    await c.declare("q", { "x-message-ttl": 5 }, { passive: true, durable: false });
    await c.declare("quorum", QUORUM);
    await c.declare("quorum");
    await c.declare("quorum", { ...QUORUM, "x-delivery-limit": 1 });
  },

  async "wrong arguments are refused"(run) {
    const c = await run.channel();
    const wrong = {
      "x-message-ttl": [-1, "1", 1.5, 315_360_000_001],
      "x-expires": [0, -1, "1"],
      "x-max-length": [-1, "1"],
      "x-max-length-bytes": [-1],
      "x-max-priority": [256, -1, "1"],
      "x-overflow": ["drop", 1],
      "x-dead-letter-exchange": [1, null],
      "x-dead-letter-routing-key": ["k"],
      "x-single-active-consumer": ["true"],
      "x-queue-mode": ["quick"],
      "x-queue-version": [3],
      "x-delivery-limit": [1],
      "x-max-age": ["1D"],
    };
    for (const [name, values] of Object.entries(wrong)) {
      for (const value of values) await c.declare("q", { [name]: value });
    }
    await c.declare("q", { ...QUORUM, "x-max-priority": 5 });
    await c.declare("q", { ...STREAM, "x-message-ttl": 5 });
    await c.declare("q", { ...STREAM, "x-max-age": "5 days" });
    for (const type of [QUORUM, STREAM]) {
      for (const fields of [{ durable: false }, { exclusive: true }, { autoDelete: true }, { queue: "" }]) {
        await c.declare("q", type, fields);
      }
    }
    await c.check("q");
  },

  async "names are free, but for amq."(run) {
    const c = await run.channel();
    for (const name of ["celery@host.celery.pidbox", "a/b?c#d%20 e", "订单", "x".repeat(255), "Q", "q", "q "]) {
      await c.declare(name);
      c.publish("", name);
      await c.get(name, true);
    }
    await c.declare("line\r\nbreak");
    await c.declare("amq.mine");
    await c.check("amq.mine");
    const { queue } = await c.declare("");
    await c.check(queue);
    await c.declare(queue);
    await c.call("queue.delete", { queue });
  },

  async "an empty name means the queue last declared on the channel"(run) {
    const c = await run.channel();
    await c.get("");
    await c.bind("", "amq.direct");
    await c.check("");
    await c.declare("q");
    await c.bind("", "amq.direct");
    await c.bind("", "amq.direct", "k");
    for (const key of ["q", "k", ""]) c.publish("amq.direct", key);
    await c.get("");
    await c.call("queue.purge");
    await c.consume("");
    await c.call("queue.delete");
  },

  async "no-wait methods get no answer"(run) {
    const c = await run.channel();
    c.send("queue.declare", { queue: "q", noWait: true });
    c.send("exchange.declare", { exchange: "x", type: "fanout", noWait: true });
    c.send("exchange.bind", { source: "amq.fanout", destination: "x", noWait: true });
    c.send("queue.bind", { queue: "q", exchange: "x", noWait: true });
    c.send("confirm.select", { noWait: true });
    c.publish("x", "", "purged");
    c.send("queue.purge", { queue: "q", noWait: true });
    c.send("basic.consume", { queue: "q", consumerTag: "t", noWait: true });
    c.publish("amq.fanout", "", "delivered");
    await run.settle();
    c.send("basic.cancel", { consumerTag: "t", noWait: true });
    c.send("queue.delete", { queue: "q", noWait: true });
    c.send("exchange.delete", { exchange: "x", noWait: true });
    await c.check("q");
  },

  async "a purge spares what is unacknowledged"(run) {
    const c = await run.channel();
    await c.call("queue.purge", { queue: "q" });
    await c.declare("q");
    await c.fill("q", "1", "2", "3", "4");
    await c.get("q");
    await c.get("q");
    c.nack(2, true);
    await c.call("queue.purge", { queue: "q" });
    c.nack(1, true);
    await c.drain("q");
  },

  async "a delete counts messages, heeds its conditions, and cancels consumers"(run) {
    const [c, consumer] = [await run.channel(), await run.connection().channel()];
    await c.call("queue.delete", { queue: "q" });
    await c.declare("q");
    await c.bind("q", "amq.fanout");
    await c.fill("q", "1", "2", "3");
    await consumer.qos(1);
    await consumer.consume("q");
    await run.settle();
    for (const fields of [{ ifUnused: true }, { ifEmpty: true }, {}])
      await c.call("queue.delete", { queue: "q", ...fields });
    await run.settle();
    consumer.ack(1);
    await c.declare("q");
    c.publish("amq.fanout", "");
    await c.check("q");
    await consumer.consume("q");
  },

  async "an exclusive queue belongs to its connection, and ends with it"(run) {
    const [other, owner] = [await run.channel(), await run.connection().channel()];
    await owner.declare("q", {}, { exclusive: true });
    await owner.declare("q", {}, { exclusive: true, durable: false });
    await owner.declare("q");
    await other.declare("q", {}, { exclusive: true });
    await other.check("q");
    await other.get("q");
    await other.consume("q");
    await other.bind("q", "amq.direct");
    for (const name of ["queue.purge", "queue.delete"] as const) await other.call(name, { queue: "q" });
    await other.open();
    await other.fill("q", "from another");
    await owner.get("q");
    await owner.connection.close();
    await other.check("q");
  },

  async "an auto-delete queue goes with its last consumer"(run) {
    const [c, other] = [await run.channel(), await run.channel()];
    for (const queue of ["q", "r"]) await c.declare(queue, {}, { autoDelete: true });
    await other.get("q");
    await other.close();
    await c.consume("q", "a");
    await c.consume("q", "b");
    for (const consumerTag of ["a", "b"]) {
      await c.call("basic.cancel", { consumerTag });
      await run.settle();
      await c.check("q");
    }
    await other.consume("r");
    await other.close();
    await run.settle();
    await c.check("r");
  },

  async "a queue expires only while it has no consumer"(run) {
    const c = await run.channel();
    await c.declare("used", { "x-expires": 1500 });
    await c.consume("used");
    await c.declare("unused", { "x-expires": 100 });
    await sleep(2500);
    await c.check("used");
    await c.check("unused");
  },
};
