import type { Channel, Scenario } from "../run.ts";
import { QUORUM } from "./queues.ts";

const to = (queue: string) => ({ "x-dead-letter-exchange": "", "x-dead-letter-routing-key": queue });

async function declareWithDead(channel: Channel, args: object = {}) {
  await channel.declare("dead");
  await channel.declare("q", { ...to("dead"), ...args });
}

export const deadLetters: Record<string, Scenario> = {
  async "a rejected message goes through the dead-letter exchange with its keys"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-dead-letter-exchange": "amq.topic" });
    await c.bind("q", "amq.direct", "k");
    for (const key of ["k", "cc", "bcc"]) {
      await c.declare(key);
      await c.bind(key, "amq.topic", key);
    }
    const headers = { own: [1], CC: ["cc"], BCC: ["bcc"] };
    c.publish("amq.direct", "k", "m", { headers, expiration: "600000", messageId: "1", deliveryMode: 2 });
    c.nack((await c.get("q")).deliveryTag, false);
    await run.settle();
    for (const queue of ["q", "k", "cc", "bcc"]) await c.drain(queue);
  },

  async "a dead-letter routing key replaces all keys, and order is kept"(run) {
    const c = await run.channel();
    await declareWithDead(c);
    c.publish("", "q", "1", { headers: { CC: ["other"] } });
    await c.fill("q", "2", "3");
    await c.consume("q");
    await run.settle();
    c.nack(3, false, true);
    await run.settle();
    await c.drain("dead");
  },

  async "a missing dead-letter exchange harms nothing"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-dead-letter-exchange": "missing" });
    await c.fill("q", "1");
    c.nack((await c.get("q")).deliveryTag, false);
    await c.get("q");
  },

  async "the shorter TTL of queue and message ends it"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-message-ttl": 200 });
    c.publish("", "q", "own", { expiration: "20" });
    c.publish("", "q", "queue's", { expiration: "600000" });
    await c.untilCount("dead", 2);
    await c.get("q");
    await c.drain("dead");
  },

  async "a TTL of zero reaches only a consumer that is waiting"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-message-ttl": 0 });
    await c.fill("q", "lost");
    await c.get("q");
    await c.untilCount("dead", 1);
    await c.consume("q");
    await run.settle();
    await c.fill("q", "delivered");
    await c.drain("dead");
  },

  async "a message does not expire while it is unacknowledged, but when it comes back"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-message-ttl": 400 });
    await c.qos(1);
    await c.consume("q");
    c.publish("", "q", "held");
    c.publish("", "q", "waiting");
    await c.untilCount("dead", 1);
    await run.settle();
    c.nack(1, true);
    await c.untilCount("dead", 2);
    await c.drain("dead");
  },

  async "the retry recipe counts its rounds"(run) {
    const c = await run.channel();
    await c.declare("work", to("wait"));
    await c.declare("wait", { ...to("work"), "x-message-ttl": 5 });
    await c.consume("work");
    c.publish("", "work");
    for (let round = 1; round < 20; round++) {
      await c.client.next(c.id, ({ name }) => name === "basic.deliver");
      c.nack(round, false);
    }
    await c.deliveries(1);
  },

  async "a cycle with no rejection in it drops the message"(run) {
    const c = await run.channel();
    await c.declare("a", { ...to("b"), "x-message-ttl": 1 });
    await c.declare("b", { "x-dead-letter-exchange": "amq.fanout", "x-message-ttl": 1 });
    await c.declare("seen");
    for (const queue of ["a", "seen"]) await c.bind(queue, "amq.fanout");
    c.publish("", "a");
    await c.untilCount("seen", 1);
    await run.settle();
    for (const queue of ["a", "b", "seen"]) await c.drain(queue);
  },

  async "an x-death that a client sends is not counted on"(run) {
    const c = await run.channel();
    await declareWithDead(c);
    const headers = { "x-death": [{ count: 5, queue: "q", reason: "rejected" }], "x-first-death-queue": "other" };
    c.publish("", "q", "m", { headers });
    c.nack((await c.get("q")).deliveryTag, false);
    await run.settle();
    await c.drain("dead");
  },

  async "a full queue drops its head"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-max-length": 2 });
    await c.fill("q", "1", "2", "3");
    await c.get("q");
    await c.fill("q", "4");
    c.nack(1, true);
    await run.settle();
    await c.drain("q");
    await c.drain("dead");
  },

  async "a full queue can refuse, while others take the message"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-max-length": 2, "x-overflow": "reject-publish" });
    await c.declare("other");
    for (const queue of ["q", "other"]) await c.bind(queue, "amq.fanout");
    await c.call("confirm.select");
    for (const body of ["1", "2", "3"]) c.publish("amq.fanout", "", body);
    c.publish("", "q", "4", {}, { mandatory: true });
    await c.fill("other", "5");
    for (const queue of ["q", "other", "dead"]) await c.drain(queue);
    await c.fill("q", "6");
  },

  async "a full queue can dead-letter what it refuses"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-max-length": 1, "x-overflow": "reject-publish-dlx" });
    await c.call("confirm.select");
    await c.fill("q", "1", "2");
    await c.drain("q");
    await c.drain("dead");
  },

  async "a full queue fails a transaction"(run) {
    const c = await run.channel();
    await c.declare("q", { "x-max-length": 0, "x-overflow": "reject-publish" });
    await c.call("tx.select");
    c.publish("", "q");
    await c.call("tx.commit");
  },

  async "a length of zero keeps nothing but serves a waiting consumer"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-max-length": 0 });
    await c.fill("q", "lost");
    await c.consume("q");
    await run.settle();
    await c.fill("q", "delivered");
    await c.drain("dead");
  },

  async "a limit in bytes counts ready bodies"(run) {
    const c = await run.channel();
    await declareWithDead(c, { "x-max-length-bytes": 10 });
    await c.declare("refusing", { "x-max-length-bytes": 10, "x-overflow": "reject-publish" });
    await c.call("confirm.select");
    for (const queue of ["q", "refusing"]) {
      await c.fill(queue, "aaaa", "bbbb", "cccc", "dd");
      await c.get(queue);
      await c.fill(queue, "eeeee");
      await c.drain(queue);
    }
    await c.drain("dead");
  },

  async "a delivery limit ends requeueing"(run) {
    const c = await run.channel();
    await declareWithDead(c, { ...QUORUM, "x-delivery-limit": 2 });
    await c.consume("q");
    await c.fill("q", "poison");
    for (const tag of [1, 2, 3]) {
      c.nack(tag, true);
      await run.settle();
    }
    await c.drain("dead");
  },
};
