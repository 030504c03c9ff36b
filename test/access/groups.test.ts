import { expect, test } from "vitest";
import { sharedBroker } from "../queue/support.ts";
import { groupPath, httpApi, topicPath, unique } from "../support/broker.ts";

const mq = sharedBroker();
const withToken = async (grant: object) =>
  httpApi(mq.url, (await mq.post("/tokens", { name: unique(), ...grant })).token);

test("a consumer cannot make a lasting group expire, but can declare it again and make its own that expires", async () => {
  const topic = await mq.topicWith();
  const consumer = await withToken({ scopes: ["consume"] });
  const refused = await consumer.request("PUT", groupPath(topic, "g"), { expiresAfterMs: 100 });
  expect(refused.body).toMatchObject({ status: 403, detail: expect.stringContaining("operate") });
  await consumer.putGroup(topic, "g", { maxRetries: 5, expiresAfterMs: null });
  await consumer.putGroup(topic, "own", { expiresAfterMs: 60_000 });
  await consumer.putGroup(topic, "own", { expiresAfterMs: 30_000 });
  expect(await mq.get(groupPath(topic, "g"))).toMatchObject({ maxRetries: 5, expiresAfterMs: null });
});

test("a token that is limited to groups reaches no other group by any route", async () => {
  const topic = unique();
  await mq.put(topicPath(topic), { stream: {} });
  for (const group of ["mine", "theirs"]) await mq.putGroup(topic, group, { expiresAfterMs: 60_000 });
  const limited = await withToken({ scopes: ["consume", "publish"], groups: ["mine"] });
  await limited.publish(topic, { data: "x" });
  expect(await limited.ack(await limited.pull(topic, "mine"))).toEqual(["ok"]);

  const [{ receipt }] = await mq.pull(topic, "theirs");
  const theirs = groupPath(topic, "theirs");
  const answers = await Promise.all([
    limited.request("POST", `${theirs}/pull`),
    limited.request("POST", `${groupPath(topic, "new")}/pull`),
    limited.request("POST", `${theirs}/ack`, { acks: [{ receipt, outcome: "dead" }] }),
    limited.request("POST", `${theirs}/extend`, { receipts: [receipt] }),
    limited.request("GET", theirs),
    limited.request("PUT", theirs, { paused: true }),
    limited.request("DELETE", `${theirs}?force=true`),
    limited.request("GET", `${topicPath(topic)}/partitions/0/messages`),
  ]);
  expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 403));
  for (const path of [topicPath(topic), `${topicPath(topic)}/groups`])
    expect((await limited.get(path)).groups).toMatchObject([{ name: "mine" }]);
});

test("groups cannot limit a token whose other scopes would ignore them", async () => {
  const { body } = await mq.request("POST", "/tokens", { name: unique(), scopes: ["read"], groups: ["mine"] });
  expect(body).toMatchObject({ status: 400, detail: expect.stringContaining('"groups"') });
});
