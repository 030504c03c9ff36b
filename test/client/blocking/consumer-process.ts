// Handles a topic with handlers that block the event loop, and prints each message that it handles.
import { setTimeout } from "node:timers/promises";
import { GlassMQ } from "../../../client/index.ts";

const [topic, shape, groups = "1"] = process.argv.slice(2) as [string, string, string?];
const block = (ms = 400) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const handlers: Record<string, () => unknown> = {
  "at once": () => block(),
  "after a promise": () => Promise.resolve().then(() => block()),
  "after a timer": () => setTimeout(20).then(() => block()),
  "between timers": () => setTimeout(20).then(() => setTimeout(20, block())),
  "for longer than the lease": () => block(2500),
};

const mq = new GlassMQ();
for (let group = 0; group < Number(groups); group++) {
  await mq.subscribe({ topic, group: `g${group}`, leaseMs: 2000 }, ({ id }) => {
    console.log(id);
    return handlers[shape]!();
  });
}
process.once("SIGTERM", () => mq.close());
