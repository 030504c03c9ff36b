import { expect, test } from "vitest";
import { testProxy } from "../client/support.ts";
import { topicPath, unique } from "../support/broker.ts";
import { refusingPort } from "../support/refusing-port.ts";
import { testCli } from "./support.ts";

const { broker, glassmq } = await testCli();

const refusingAddress = async () => `http://127.0.0.1:${await refusingPort()}`;

async function scheduledTopic() {
  const topic = unique();
  await broker.putGroup(topic, "g");
  await broker.put(`${topicPath(topic)}/schedules/yearly`, { cron: "0 0 1 1 *", paused: true, message: { data: 1 } });
  return topic;
}

test.each(["export TOPIC", "consume TOPIC g --max 1", "schedule run TOPIC yearly"])(
  "%s goes on to the next address when a connection is refused",
  async (command) => {
    const topic = await scheduledTopic();
    await broker.publish(topic, { data: 1 });
    const url = [await refusingAddress(), await refusingAddress(), broker.url].join();
    const ended = await glassmq([...command.replace("TOPIC", topic).split(" "), "--url", url]);
    expect(ended).toEqual({ code: 0, stderr: "", stdout: expect.stringMatching(/./) });
  },
);

test("a POST that may have arrived is not sent to the next address", async () => {
  const topic = await scheduledTopic();
  const proxy = await testProxy(broker.url, () => "lose-answer");
  const url = [await refusingAddress(), proxy.url, broker.url].join();
  expect((await glassmq(["schedule", "run", topic, "yearly", "--url", url])).code).toBe(1);
  expect(await broker.pull(topic, "g")).toHaveLength(1);
});

test.each([
  ["publish", "unauthenticated", () => [unique(), "--file", "-", "--token", "no"]],
  ["export", "ENOENT", () => ["--output", "absent/saved.jsonl"]],
  ["relay", "ER_NO_SUCH_TABLE", () => ["--outbox-url", broker.databaseUrl]],
])("%s keeps the code of a failure that it explains", async (command, code, args) => {
  const { stderr } = await glassmq([command, ...args(), "--json"], '{"data": 1}\n');
  expect(JSON.parse(stderr).error.code).toBe(code);
});
