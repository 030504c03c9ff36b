import type { Scenario } from "../run.ts";
import { QUORUM } from "./queues.ts";

const SIX = ["1", "2", "3", "4", "5", "6"];

export const consuming: Record<string, Scenario> = {
  async "gets and deliveries share the channel's tags"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.get("q");
    await c.fill("q", "1", "2", "3");
    await c.get("q", true);
    await c.get("q");
    await c.consume("q", "");
    await run.settle();
    await c.consume("missing", "t");
  },

  async "an unknown delivery tag closes the channel"(run) {
    const c = await run.channel();
    await c.declare("q");
    const mistakes = [
      () => c.ack(9),
      () => c.ack(9, true),
      () => c.ack(0),
      () => c.ack(1),
      () => [c.ack(2), c.ack(2)],
      () => [c.ack(2), c.nack(2, true, true)],
      () => c.send("basic.reject", { deliveryTag: 9 }),
      () => [c.ack(0, true), c.ack(0, true)],
    ];
    for (const mistake of mistakes) {
      await c.call("queue.purge", { queue: "q" });
      await c.fill("q", "1", "2");
      await c.get("q", true);
      await c.get("q");
      mistake();
      await run.settle();
    }
  },

  async "what is requeued keeps its place"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.fill("q", ...SIX);
    for (let count = 0; count < 5; count++) await c.get("q");
    c.nack(4, true);
    c.ack(2);
    c.send("basic.reject", { deliveryTag: 5, requeue: false });
    c.nack(3, true, true);
    await c.drain("q");
  },

  async "a recover, a close and a lost connection all give messages back"(run) {
    const [watcher, c] = [await run.channel(), await run.connection().channel()];
    await c.declare("q");
    await c.fill("q", "1", "2", "3");
    await c.qos(2);
    await c.consume("q");
    await run.settle();
    await c.call("basic.recover", { requeue: true });
    await run.settle();
    await c.close();
    await run.settle();
    await c.get("q");
    c.client.socket.destroy();
    await watcher.untilCount("q", 3);
    await watcher.drain("q");
  },

  async "prefetch limits each consumer, and a requeued message comes before the next"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.fill("q", ...SIX);
    await c.qos(2);
    await c.consume("q", "a");
    await run.settle();
    for (const answer of [() => c.ack(2), () => c.nack(1, true), () => c.ack(3)]) {
      answer();
      await run.settle();
    }
    await c.get("q");
    await c.consume("q", "b");
  },

  async "each consumer keeps the prefetch that it started with"(run) {
    const c = await run.channel();
    for (const queue of ["a", "b"]) {
      await c.declare(queue);
      await c.fill(queue, ...SIX);
    }
    await c.qos(1);
    await c.consume("a", "a");
    await run.settle();
    c.send("basic.qos", { prefetchCount: 3 });
    await c.ask("basic.consume", { queue: "b", consumerTag: "b" });
    await c.client.next(c.id, ({ name }) => name === "basic.consume-ok");
  },

  async "a global prefetch is shared by the channel's consumers"(run) {
    const c = await run.channel();
    await c.qos(2, true);
    for (const queue of ["a", "b"]) {
      await c.declare(queue);
      await c.consume(queue, queue);
    }
    await c.fill("a", "1");
    await c.fill("b", "2", "3", "4", "5");
    c.ack(1);
    await run.settle();
    await c.qos(3, true);
    await run.settle();
    await c.qos(0, true);
  },

  async "a consumer without acks ignores prefetch"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.qos(1);
    await c.consume("q", "t", { noAck: true });
    await c.fill("q", "1", "2", "3");
    await c.close();
    await c.check("q");
  },

  async "consumers take turns"(run) {
    const channels = [await run.channel(), await run.channel(), await run.connection().channel()];
    await channels[0]!.declare("q");
    for (const channel of channels) await channel.consume("q");
    await channels[0]!.fill("q", ...SIX, "7");
    await channels[0]!.fill("q", "8");
  },

  async "a consumer of higher priority is served until it is full"(run) {
    const [low, high] = [await run.channel(), await run.channel()];
    await low.declare("q");
    await low.consume("q", "low", { arguments: { "x-priority": -1 } });
    await high.qos(2);
    await high.consume("q", "high", { arguments: { "x-priority": 5 } });
    await low.fill("q", "1", "2", "3");
    await high.consume("q", "wrong", { arguments: { "x-priority": "5" } });
    await run.settle();
    await high.consume("q", "wrong", { arguments: { "x-stream-offset": "first" } });
  },

  async "a cancel stops deliveries, and leaves the unacknowledged"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.consume("q");
    await c.fill("q", "1");
    await c.call("basic.cancel", { consumerTag: "t" });
    await c.call("basic.cancel", { consumerTag: "unknown" });
    await c.fill("q", "2");
    await c.check("q");
    c.ack(1);
    await c.consume("q");
    await run.settle();
    await c.consume("q");
  },

  async "an exclusive consumer is the only one"(run) {
    const [first, second] = [await run.channel(), await run.connection().channel()];
    await first.declare("q");
    await first.consume("q", "t", { exclusive: true });
    await second.consume("q");
    await second.get("q");
    await first.call("basic.cancel", { consumerTag: "t" });
    await second.consume("q");
    await first.consume("q", "t", { exclusive: true });
  },

  async "a single active consumer gets everything until it leaves"(run) {
    const [first, second, third] = [await run.channel(), await run.channel(), await run.connection().channel()];
    await first.declare("q", { "x-single-active-consumer": true });
    await first.qos(2);
    for (const channel of [first, second, third]) await channel.consume("q");
    await first.fill("q", "1", "2", "3");
    await first.check("q");
    await first.close();
    await run.settle();
    await second.call("basic.cancel", { consumerTag: "t" });
    await third.fill("q", "4");
  },

  async "a quorum queue counts deliveries"(run) {
    const c = await run.channel();
    await c.declare("q", QUORUM);
    await c.fill("q", "1");
    await c.consume("q");
    await run.settle();
    c.nack(1, true);
    await run.settle();
    await c.close();
    await run.settle();
    await c.get("q");
  },
};
