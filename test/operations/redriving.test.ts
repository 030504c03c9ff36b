import { expect, test } from "vitest";
import { listAll, withToken } from "../insight/support.ts";
import { sharedBroker } from "../queue/support.ts";
import { groupPath } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { deadLetters, drain, publishMany } from "../support/traffic.ts";

const clock = new StoppedClock();
const mq = sharedBroker({ clock, manualUpkeep: true });
const draft = (filter: object) => mq.post("/operations", { action: "redrive", filter });

test("a draft shows errors in its sample, and suggests the group's recent pace within its rate limit", async () => {
  const { topic } = await deadLetters(mq, 3);
  for (const count of [100, 240, 900]) {
    clock.advance(10_000);
    await publishMany(mq, topic, count);
    await drain(mq, topic, "g");
  }
  expect(await draft({ topic })).toMatchObject({ suggestedRatePerSecond: 24, sample: [{ lastError: "boom" }, {}, {}] });
  await mq.put(groupPath(topic, "g"), { ratePerSecond: 5 });
  expect((await draft({ topic })).suggestedRatePerSecond).toBe(5);
  clock.advance(2 * 86_400_000);
  expect((await draft({ topic })).suggestedRatePerSecond).toBeNull();
});

test("the rate can be changed or lifted without resuming, and what was applied is listed apart", async () => {
  const { topic, ids } = await deadLetters(mq, 6);
  const { id } = await mq.post("/operations", {
    action: "redrive",
    filter: { topic },
    ratePerSecond: 0.001,
    tryFirst: 3,
    start: true,
  });
  await mq.advance(0, "operations");
  await mq.put(`/operations/${id}/rate`, { ratePerSecond: null });
  await mq.advance(0, "operations");
  expect(await mq.put(`/operations/${id}/rate`, { ratePerSecond: 2 })).toMatchObject({
    state: "paused",
    applied: 3,
    ratePerSecond: 2,
  });
  await mq.ack(await mq.pull(topic, "g", { max: 1 }));
  const listed = async (outcome: string) =>
    (await listAll(mq, { operation: id, outcome, limit: 2 })).map((one) => one.id).reverse();
  expect([await listed("applied"), await listed("waiting")]).toEqual([ids.slice(0, 3), ids.slice(3)]);
  await mq.post(`/operations/${id}/cancel`);
  expect((await mq.request("PUT", `/operations/${id}/rate`, { ratePerSecond: 1 })).status).toBe(409);
});

test("a draft counts the dead letters whose cause is ignored, and a filter leaves them out", async () => {
  const { topic } = await deadLetters(mq, 3);
  const [{ fingerprint }] = await listAll(mq, { topic });
  await mq.put(`/topics/${topic}/errors/${fingerprint}`, { status: "ignored" });
  await publishMany(mq, topic, 2);
  await drain(mq, topic, "g", "dead", { error: "another" });
  expect(await draft({ topic })).toMatchObject({ total: 5, ignored: 3 });
  expect(await draft({ topic, ignored: false })).toMatchObject({ total: 2, ignored: 0 });
});

test("a listed message of another's topic is answered exactly as one that does not exist", async () => {
  const { ids } = await deadLetters(mq, 1);
  const outsider = await withToken(mq, { scopes: ["operate"], topics: ["elsewhere"] });
  const answerTo = async (id?: string) => {
    const { status, body } = await outsider.request("POST", "/operations", {
      action: "delete",
      deliveries: [{ id }],
      start: true,
    });
    return { status, ...body, id: null };
  };
  expect(await answerTo(ids[0])).toEqual(await answerTo("999999999"));
  expect((await mq.get(`/messages/${ids[0]}`)).deliveries).toHaveLength(1);
});
