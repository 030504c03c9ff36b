import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { testCli } from "../cli/support.ts";
import { topicPath } from "../support/broker.ts";

const [first, second] = [await testCli(), await testCli()];

test("an export makes an empty broker the same, whatever its names and values", { timeout: 180_000 }, async () => {
  const mq = first.broker;
  const shop = readFileSync(new URL("shop.yaml", import.meta.url), "utf8").replace(", channels: [on-call]", "");
  expect((await first.glassmq(["config", "apply", "-"], shop)).code).toBe(0);
  for (const name of ["null", "true", "no", "1.10", "0x1F", "2026-12-26", "12:30", "订单", "constructor"]) {
    await mq.put(topicPath(name), { description: ` two\r\nlines: # ${name}\u001b \n`, owner: name });
    await mq.putGroup(name, name, { paused: true, breaker: {}, filter: { headers: { values: { [name]: name } } } });
    const message = `{"data": {"b": 1e3, "a": [null, "${name}", 0.5]}, "headers": {"<<": "x"}}`;
    await mq.put(`${topicPath(name)}/schedules/s`, `{"cron": "*/5 * * * *", "paused": true, "message": ${message}}`);
  }
  await mq.put("/topics/null/schedules/json", {
    cron: "@daily",
    message: { data: { "<<": { a: null }, z: 1, y: "no" } },
  });
  await mq.put("/topics/null/schedules/bytes", { cron: "@daily", message: { dataBase64: "AAEC" } });
  for (const name of ["__proto__", "<<", "a/b #?", "*"]) {
    await mq.put(`/topics/legacy/queues/${encodeURIComponent(name)}`, {
      durable: false,
      arguments: { note: [1, { a: 2 }] },
    });
    await mq.put("/topics/legacy/bindings", { source: "amq.topic", destination: name, routingKey: "#" });
  }
  const many = Object.fromEntries(Array.from({ length: 1050 }, (_, index) => [`e${index}`, { type: "fanout" }]));
  await first.glassmq(["config", "apply", "-"], JSON.stringify({ topics: { many: { exchanges: many } } }));

  const exported = (await first.glassmq(["config", "export"])).stdout;
  expect(await first.glassmq(["config", "apply", "-", "--prune", "--dry-run"], exported)).toMatchObject({ code: 0 });
  expect(await second.glassmq(["config", "apply", "-"], exported)).toMatchObject({ code: 0, stderr: "" });

  expect((await second.glassmq(["config", "export"])).stdout).toBe(exported);
  expect(exported.match(/type: fanout/g)).toHaveLength(1050);
});

test("a token that is limited to a topic manages that topic alone", async () => {
  const { token } = await first.broker.post("/tokens", { name: "ci", scopes: ["read", "operate"], topics: ["orders"] });
  const asToken = (args: string[], input?: string) => first.glassmq(["config", ...args, "--token", token], input);
  const { stdout, stderr } = await asToken(["export", "--json"]);
  expect([Object.keys(JSON.parse(stdout).topics), stderr]).toEqual([
    ["orders"],
    expect.stringContaining("Alert rules"),
  ]);
  expect(await asToken(["apply", "-", "--prune"], stdout)).toMatchObject({ code: 0, stdout: "Nothing to change.\n" });
  expect((await asToken(["apply", "-"], "topics:\n  other:\nalertRules:\n  - kind: backlog")).stderr).toMatch(
    /line 2: Your access does not cover the topic "other".\n.*line 4: Alert rules need an admin/,
  );
});
