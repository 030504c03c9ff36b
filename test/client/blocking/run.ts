import { expect } from "vitest";
import { type TestBroker, TOKEN, unique } from "../../support/broker.ts";
import { bundle, start } from "../script.ts";
import { range } from "../support.ts";

const program = bundle("test/client/blocking/consumer-process.ts");

/** Has a process with blocking handlers work off each group, and returns how often a handler ran. */
export async function runsOfBlocking(broker: TestBroker, shape: string, messages: number, groups = 1) {
  const topic = unique();
  const names = range(groups).map((group) => `g${group}`);
  for (const name of names) await broker.putGroup(topic, name, { retryDelayMs: 0 });
  await broker.publish(topic, ...range(messages).map((data) => ({ data })));
  const args = [program, topic, shape, `${groups}`];
  const consumer = start(process.execPath, args, { GLASSMQ_URL: broker.url, GLASSMQ_TOKEN: TOKEN });
  for (const name of names) {
    await expect.poll(() => broker.counts(topic, name), { interval: 200 }).toMatchObject({ succeeded: messages });
  }
  const { code, stdout } = await consumer.stop();
  expect(code).toBe(0);
  return stdout.trim().split("\n").length;
}
