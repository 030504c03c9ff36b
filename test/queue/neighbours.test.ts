import { expect, test } from "vitest";
import { lockCandidates } from "../../broker/engine/claim.ts";
import { unique } from "../support/broker.ts";
import { sharedBroker, texts } from "./support.ts";

const mq = sharedBroker({ manualUpkeep: true });

/** Pulls from a group while a claim of `max` on the group "first" is in flight. */
async function pullDuringClaim(name: string, max: number, from: string) {
  const { catalog, transactor } = mq.broker.engine as any;
  const topic = (await catalog.reload(name))!;
  const claim = { topic, group: topic.groups.get("first")!, pulls: [{ max }], fromId: 0 };
  const pulled = await transactor.run(async (t) => {
    await lockCandidates(t, claim as never);
    return mq.pull(name, from, { max: 10 });
  });
  return pulled.map(({ id }) => id);
}

async function topicWith(count: number, fields: object) {
  const topic = unique();
  for (const group of ["first", "next"]) await mq.putGroup(topic, group);
  return { topic, ids: await mq.publish(topic, ...texts(count, fields)) };
}

test.each([
  ["single rows", 2, {}],
  ["runs", 10, {}],
  ["detours", 2, { ttlMs: 600_000 }],
])("a claim leaves the next group its oldest delivery, in %s", async (_place, count, fields) => {
  const { topic, ids } = await topicWith(count, fields);
  expect(await pullDuringClaim(topic, 100, "next")).toEqual(ids);
});

test("a claim passes over the detours that another of its own group holds, and takes later ones", async () => {
  const { topic, ids } = await topicWith(25, { ttlMs: 600_000 });
  expect(await pullDuringClaim(topic, 10, "first")).toEqual(ids.slice(10, 20));
});
