import { expect, test } from "vitest";
import { succeed } from "../../client/index.ts";
import { testClient } from "../client/support.ts";
import { unique } from "../support/broker.ts";
import { testCli } from "./support.ts";

const { broker, glassmq } = await testCli();
const run = async (...args: string[]) => {
  const { stdout, stderr } = await glassmq(args);
  return stdout + stderr;
};

test("a timer is published with its priority and fair key, moved and cancelled", async () => {
  const topic = unique();
  expect(await run("group", topic, "sms", "--probe", "2 s", "--set", "leaseMs=1m")).toMatch(
    /leaseMs +60000[\s\S]*"probeMs":2000/,
  );
  const flags = [
    "--key",
    "SO-1",
    "--dedup-key",
    "t",
    "--priority",
    "7",
    "--fair-key",
    "acme",
    "--delay",
    "1h30m",
    "--json",
  ];
  const { id } = JSON.parse(await run("publish", topic, "remind", ...flags));
  expect(await run("reschedule", topic, "SO-1", "--deliver-at", "2031-01-31 09:00 +0800")).toBe(
    "Rescheduled 1 delivery.\n",
  );
  expect(await broker.get(`/messages/${id}`)).toMatchObject({
    priority: 7,
    fairKey: "acme",
    deliverAt: "2031-01-31T01:00:00.000Z",
  });
  expect(await run("cancel", topic, "SO-1", "--free-dedup-key")).toBe("Cancelled 1 delivery.\n");
  expect(await broker.publish(topic, { data: 1, dedupKey: "t" })).not.toEqual([id]);
});

test("publish --wait prints the handler's result", async () => {
  const topic = unique();
  await testClient(broker.url).subscribe({ topic, group: "sums" }, ({ data }: any) =>
    succeed({ sum: data[0] + data[1] }),
  );
  expect(await glassmq(["publish", topic, "[1, 2]", "--wait", "30s"])).toMatchObject({
    code: 0,
    stdout: '{"sum":3}\n',
  });
});

test("a schedule is put, run and listed", async () => {
  const topic = unique();
  await broker.putGroup(topic, "reports");
  const put = await run(
    "schedule",
    "put",
    topic,
    "daily",
    '{"n": 1.0}',
    "--cron",
    "0 9 * * *",
    "--time-zone",
    "Asia/Shanghai",
  );
  expect(put).toMatch(/The next tick is at .*T01:00:00/);
  await run("schedule", "run", topic, "daily");
  expect(await broker.pull(topic, "reports")).toMatchObject([{ data: '{"n": 1.0}', contentType: "application/json" }]);
  expect(await run("schedule", "list")).toMatch(/daily +0 9 \* \* \* +Asia\/Shanghai .* processing/);
});
