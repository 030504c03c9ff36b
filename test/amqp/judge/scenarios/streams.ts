import { typed } from "../../raw-client.ts";
import type { Scenario } from "../run.ts";
import { STREAM } from "./queues.ts";

export const streams: Record<string, Scenario> = {
  async "a stream is read from any offset, and again"(run) {
    const c = await run.channel();
    await c.declare("other", STREAM);
    await c.declare("s", STREAM);
    await c.bind("s", "amq.fanout");
    await c.fill("other", "not counted");
    for (const body of ["a", "b", "c"]) {
      c.publish("amq.fanout", "k", body, { headers: { own: 1 }, deliveryMode: 2 });
      await run.settle();
    }
    for (const offset of ["first", 1, "last", "next", undefined, "1h", typed("timestamp", 1n), 99]) {
      const reader = await run.channel();
      await reader.qos(10);
      await reader.consume("s", "t", { arguments: offset === undefined ? {} : { "x-stream-offset": offset } });
    }
    await run.settle();
    c.publish("", "s", "d", { deliveryMode: 2 });
  },

  async "an answer to a stream's delivery only gives credit"(run) {
    const c = await run.channel();
    await c.declare("s", STREAM);
    await c.qos(1);
    await c.consume("s");
    for (const body of ["a", "b", "c"]) {
      c.publish("", "s", body, { deliveryMode: 2 });
      await run.settle();
    }
    c.ack(1);
    await run.settle();
    c.nack(2, true);
    await run.settle();
    await c.ask("queue.delete", { queue: "s" });
  },

  async "a stream refuses what only a queue can do"(run) {
    const c = await run.channel();
    await c.declare("s", STREAM);
    await c.declare("s");
    await c.consume("s");
    await c.qos(1);
    await c.consume("s", "t", { noAck: true });
    await c.qos(1);
    await c.consume("s", "t", { arguments: { "x-stream-offset": "0x" } });
    await c.get("s");
    await c.call("queue.purge", { queue: "s" });
  },
};
