import { describe, expect, test } from "vitest";
import { routes } from "../../contract/routes/index.ts";
import { sql } from "../../db/sql.ts";
import { eventually, groupPath, topicPath, unique } from "../support/broker.ts";
import { bodies, only, sharedBroker, texts, waitingOn } from "./support.ts";

const mq = sharedBroker();

describe("settings", () => {
  test("PUT changes only the fields given, null restores a default, and an answer can be sent back", async () => {
    const topic = await mq.topicWith({ leaseMs: 5000, maxRetries: 9, filter: { routingKeys: ["a"] } });
    const changed = await mq.putGroup(topic, "g", { leaseMs: null, filter: { headers: { values: { a: "b" } } } });
    expect(changed).toMatchObject({
      leaseMs: 30_000,
      maxRetries: 9,
      backoff: "exponential",
      counts: only({}),
      oldestPendingMs: 0,
    });
    expect(changed.filter).toEqual({ headers: { values: { a: "b" } } });
    expect(await mq.putGroup(topic, "g", changed)).toEqual(changed);
    const whole = await mq.put(topicPath(topic), { owner: "shop" });
    expect(await mq.put(topicPath(topic), whole)).toEqual(whole);
  });

  test("a PUT that meets a conflict creates no dead-letter topic", async () => {
    const [topic, parked] = [await mq.topicWith(), unique()];
    const change = { deadLetter: { topic: parked }, expected: { maxRetries: 99 } };
    expect((await mq.request("PUT", groupPath(topic, "g"), change)).status).toBe(409);
    expect((await mq.request("GET", topicPath(parked))).status).toBe(404);
  });

  test("names of any script work, and compare byte for byte", async () => {
    const names = ["billing:eu.订单", "Order", "order", "𠀀".repeat(128)];
    for (const name of names) await mq.publish(name, { data: name });
    for (const name of names)
      expect(await mq.pull(name, name)).toMatchObject([{ data: name, topic: name, group: name }]);
  });

  test.each([
    ["PUT", "/topics/-x", {}, 400, '"topic" must be 1 to 128'],
    ["PUT", `/topics/${"x".repeat(129)}`, {}, 400, '"topic"'],
    ["PUT", "/topics/%ff", {}, 400, "url"],
    ["PUT", "/topics/t/groups/g", { leaseMs: 99 }, 400, '"leaseMs" must be a whole number from 100'],
    ["PUT", "/topics/t/groups/g", { backoff: "slow" }, 400, "one of: exponential"],
    ["PUT", "/topics/t/groups/g", { from: "yesterday" }, 400, "earliest or latest"],
    ["POST", "/topics/t/groups/g/pull", { create: { leaseMS: 1 } }, 400, '"create.leaseMS"'],
    ["POST", "/topics/t/groups/g/pull", { create: false }, 404, '"t"'],
    ["POST", "/topics/t/groups/g/pull?max=5", {}, 400, 'Unknown query parameter "max"'],
    ["POST", "/topics/t/groups/g/ack", { acks: [{ receipt: "41", outcome: "success" }] }, 400, "not a receipt"],
    ["POST", "/topics/t/cancel", {}, 400, '"key" is required'],
    ["POST", "/messages/9223372036854775807/retry", {}, 404, "no message"],
    ["POST", "/messages/9223372036854775808/retry", {}, 400, "below 2^63"],
    ["GET", "/topics?limit=1001", undefined, 400, '"limit"'],
    ["GET", "/topics/t/groups/g/pull", undefined, 405, "takes POST"],
    ["GET", "/nothing", undefined, 404, "openapi.json"],
  ])("%s %s is refused with its cause", async (method, path, body, status, words) => {
    expect((await mq.request(method, path, body)).body).toMatchObject({
      status,
      detail: expect.stringContaining(words),
    });
  });

  test("topics are listed in pages", async () => {
    const all = (await mq.get("/topics?limit=1000")).topics.map(({ name }: any) => name);
    const paged: string[] = [];
    for (let cursor: string | null = ""; cursor !== null; ) {
      const page: any = await mq.get(`/topics?limit=2&cursor=${encodeURIComponent(cursor)}`);
      paged.push(...page.topics.map(({ name }: any) => name));
      cursor = page.nextCursor;
    }
    expect(paged).toEqual(all);
    expect(all.length).toBeGreaterThan(4);
  });

  test("without auto-creation, publish and pull give 404", async () => {
    const strict = await mq.addNode({ autoCreate: false });
    const topic = unique();
    expect((await strict.request("POST", `${topicPath(topic)}/messages`, { data: "x" })).body.code).toBe(
      "topic_not_found",
    );
    await strict.put(topicPath(topic));
    await strict.publish(topic, { data: "x" });
    expect((await strict.request("POST", `${groupPath(topic, "g")}/pull`)).body.code).toBe("group_not_found");
    await strict.stop();
  });

  test("the OpenAPI document lists every route, and needs no token, like the health routes", async () => {
    const { paths, components } = await (await fetch(`${mq.url}/api/v1/openapi.json`)).json();
    const listed = Object.values<any>(paths).flatMap((methods) =>
      Object.values<any>(methods).map(({ operationId }) => operationId),
    );
    expect(listed.sort()).toEqual(Object.keys(routes).sort());
    expect(components.schemas.Ack.required).toContain("receipt");
    for (const path of ["/healthz", "/readyz"]) expect((await fetch(mq.url + path)).status).toBe(200);
  });
});

describe("where a group starts", () => {
  test("the first lasting group gets what came before it, and later ones do not", async () => {
    const topic = unique();
    await mq.publish(topic, { data: "early" });
    expect(await mq.pull(topic, "broadcast", { create: { expiresAfterMs: 3_600_000 } })).toEqual([]);
    expect(bodies(await mq.pull(topic, "first"))).toEqual(["early"]);
    await mq.delete(`${groupPath(topic, "first")}?force=true`);
    expect(await mq.pull(topic, "second")).toEqual([]);
  });

  test("a group from a time gets the messages since, archived ones too, with their delays", async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, { data: "before" });
    await mq.advance(3_600_000);
    const from = mq.broker.clock.now();
    const [id] = await mq.publish(
      topic,
      { data: "after" },
      { data: "later", delayMs: 60_000 },
      { data: "private", onlyGroups: ["g"] },
    );
    await mq.pull(topic, "g", { autoAck: true });
    await mq.post(`/messages/${id}/archive`);
    expect((await mq.putGroup(topic, "replay", { from })).counts).toEqual(only({ pending: 1, scheduled: 1 }));
    expect(bodies(await mq.pull(topic, "replay"))).toEqual(["after"]);
  });

  test("a group made from earliest among 8 racing publishers on two nodes gets each message once, in key order", async () => {
    const topic = await mq.topicWith();
    const nodes = [mq, await mq.addNode()];
    await mq.publish(topic, ...texts(1000));
    await mq.publish(topic, ...texts(500));
    const sent = Array(8).fill(0);
    let publishing = true;
    const publishers = sent.map(async (_, index) => {
      for (; publishing && sent[index] < 60; sent[index]++)
        await nodes[index % 2]!.publish(topic, { data: String(sent[index]), orderKey: `k${index}` });
    });
    await eventually(() => sent.every((count) => count >= 3));
    await nodes[1]!.putGroup(topic, "late", { from: "earliest" });
    await eventually(async () => !(await mq.get(groupPath(topic, "late"))).backfilling);
    publishing = false;
    await Promise.all(publishers);
    const got: any[] = [];
    for (
      let held = await mq.pull(topic, "late", { autoAck: true });
      held.length > 0;
      held = await mq.pull(topic, "late", { autoAck: true })
    )
      got.push(...held);
    const total = 1500 + sent.reduce((a, b) => a + b);
    expect([got.length, new Set(got.map(({ id }) => id)).size]).toEqual([total, total]);
    for (const [index, count] of sent.entries())
      expect(bodies(got.filter(({ orderKey }) => orderKey === `k${index}`))).toEqual(bodies(texts(count)));
  });
});

describe("deleting", () => {
  test("a group with work is refused unless forced, and its name is free at once on every node", async () => {
    const topic = await mq.topicWith();
    const other = await mq.addNode();
    await other.publish(topic, { data: "old" });
    for (const path of [groupPath(topic, "g"), topicPath(topic)]) {
      expect((await mq.request("DELETE", path)).body).toMatchObject({ status: 409, code: "not_empty", unfinished: 1 });
    }
    await mq.delete(`${groupPath(topic, "g")}?force=true`);
    expect((await mq.putGroup(topic, "g")).counts).toEqual(only({}));
    expect(await other.pull(topic, "g")).toEqual([]);
    await other.publish(topic, { data: "new" });
    expect(bodies(await mq.pull(topic, "g"))).toEqual(["new"]);
    await mq.delete(`${topicPath(topic)}?force=true`);
    await other.publish(topic, { data: "reborn" });
    expect(bodies(await other.pull(topic, "g"))).toEqual(["reborn"]);
    await other.stop();
  });

  test("a pull that waits on a group ends when it is deleted, and does not create it again", async () => {
    const topic = await mq.topicWith();
    await mq.pull(topic, "g");
    const waiting = mq.pull(topic, "g", { waitMs: 30_000 });
    await eventually(() => waitingOn(mq.broker, topic) === 1);
    await mq.delete(groupPath(topic, "g"));
    expect(await waiting).toEqual([]);
    expect((await mq.request("GET", groupPath(topic, "g"))).status).toBe(404);
  });

  test("an expiring group goes when nobody pulls, but not while it holds a lease", async () => {
    const topic = await mq.topicWith({ expiresAfterMs: 60_000, leaseMs: 600_000 });
    const exists = async (afterMs: number) => {
      await mq.advance(afterMs, "consumers");
      return (await mq.request("GET", groupPath(topic, "g"))).status === 200;
    };
    await mq.publish(topic, { data: "x" });
    expect(await exists(40_000)).toBe(true);
    const held = await mq.pull(topic, "g");
    expect(await exists(120_000)).toBe(true);
    await mq.ack(held);
    expect(await exists(40_000)).toBe(true);
    expect(await exists(30_000)).toBe(false);
  });
});

test("the SQL view shows each delivery once, in its state", async () => {
  const topic = await mq.topicWith({ retryDelayMs: 600_000 });
  const ids = await mq.publish(topic, ...texts(5), { data: "5", key: "k" }, { data: "6", delayMs: 600_000 });
  const held = await mq.pull(topic, "g", { max: 5 });
  await mq.ack(held.slice(0, 2));
  await mq.ack([held[2]], "retry");
  await mq.ack([held[3]], "dead");
  await mq.post(`/messages/${ids[0]}/archive`);
  const rows = await mq.broker.db.query<any>(
    sql`SELECT * FROM deliveries WHERE topic = ${topic} AND group_name = 'g' ORDER BY id`,
  );
  expect(rows.map((row) => `${row.body} ${row.state} ${row.attempts} ${row.archived} ${row.dead_reason}`)).toEqual([
    "0 succeeded 1 1 null",
    "1 succeeded 1 0 null",
    "2 retrying 1 0 null",
    "3 dead 1 0 rejected",
    "4 processing 1 0 null",
    "5 pending 0 0 null",
    "6 scheduled 0 0 null",
  ]);
  expect(await mq.broker.db.query(sql`SELECT id FROM deliveries WHERE topic = ${topic} AND state = 'dead'`)).toEqual([
    { id: Number(ids[3]) },
  ]);
});
