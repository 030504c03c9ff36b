import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DAY_MS } from "../../contract/limits.ts";
import { sql } from "../../db/sql.ts";
import { eventually, groupPath, httpApi, type TestBroker, TOKEN, testBroker, unique } from "../support/broker.ts";
import { runCli } from "../support/process.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { deadLetters, drain, publishMany } from "../support/traffic.ts";

let api: TestBroker;
let other: Awaited<ReturnType<TestBroker["addNode"]>>;

beforeAll(async () => {
  api = await testBroker({ manualUpkeep: true, clock: new StoppedClock() });
  other = await api.addNode();
});
afterAll(() => api.stop());

const NONE = { succeeded: 0, dead: 0, cancelled: 0, open: 0 };
const work = () => Promise.all([api, other].map((node) => node.broker.upkeep.run("operations")));
const read = ({ id }: { id: string }) => api.get(`/operations/${id}`);
const create = (action: string, filter: object, rest: object = {}) =>
  api.post("/operations", { action, filter, ...rest });
const control = ({ id }: { id: string }, verb: string, body?: object) => api.post(`/operations/${id}/${verb}`, body);
const idsOf = (deliveries: { id: string }[]) => deliveries.map(({ id }) => id);

async function after(ms: number, operation: { id: string }) {
  api.broker.clock.advance(ms);
  await work();
  return read(operation);
}

async function run(action: string, filter: object, rest: object = {}) {
  return after(0, await create(action, filter, { start: true, ...rest }));
}

async function runOn(action: string, deliveries: object[]) {
  return after(0, await api.post("/operations", { action, deliveries, start: true }));
}

describe("the frozen set", () => {
  test("a preview states the exact count and a sample, and changes nothing", async () => {
    const { topic, ids } = await deadLetters(api, 8, (index) => ({ key: `order-${index}` }));
    const { status, body: draft } = await api.request("POST", "/operations", { action: "redrive", filter: { topic } });
    expect(status).toBe(201);
    expect(draft).toMatchObject({ state: "draft", total: 8, applied: 0, skipped: 0, outcomes: NONE, topics: [topic] });
    expect(draft.sample).toHaveLength(5);
    expect(draft.sample[0]).toEqual({
      id: ids[0],
      topic,
      group: "g",
      key: "order-0",
      preview: "m0",
      lastError: "boom",
      lastErrorTitle: "boom",
      lastFailure: "error",
    });
    expect(await after(1000, draft)).toEqual(draft);
    expect(await api.counts(topic, "g")).toMatchObject({ dead: 8, pending: 0 });
  });

  test("all of 2,000 dead letters are redriven, though they leave the filter as it goes", async () => {
    const { topic, ids } = await deadLetters(api, 2000);
    expect(await run("redrive", { topic, state: "dead" })).toMatchObject({ state: "done", total: 2000, applied: 2000 });
    expect(idsOf(await drain(api, topic, "g"))).toEqual(ids);
  });

  test("a filter redrives only its matches", async () => {
    const { topic, ids } = await deadLetters(api, 6, (index) => ({ key: index % 3 ? "other" : "wanted" }));
    expect(await run("redrive", { topic, key: "wanted" })).toMatchObject({ total: 2, applied: 2 });
    expect(idsOf(await api.pull(topic, "g"))).toEqual([ids[0], ids[3]]);
  });

  test("bad input is refused by name, and never widens to everything", async () => {
    const { topic, ids } = await deadLetters(api, 1);
    const cases: [object, number, string][] = [
      [{ filter: { topic, kye: "a" } }, 400, "filter.kye"],
      [{ filter: { topic, kye: null } }, 400, "filter.kye"],
      [{ filter: { state: "dead" } }, 400, "filter.topic"],
      [{ filter: { topic, state: "ded" } }, 400, "filter.state"],
      [{}, 400, "exactly one of filter and deliveries"],
      [{ filter: { topic }, deliveries: [{ id: ids[0] }] }, 400, "exactly one of filter and deliveries"],
      [{ deliveries: Array(1001).fill({ id: ids[0] }) }, 400, "limit of 1000"],
      [{ filter: { topic }, ratePerSecond: 0 }, 400, "ratePerSecond"],
      [{ filter: { topic: "absent" } }, 404, "absent"],
      [{ filter: { topic, group: "absent" } }, 404, "absent"],
    ];
    for (const [fields, status, named] of cases) {
      const answer = await api.request("POST", "/operations", { action: "redrive", start: true, ...fields });
      expect([answer.status, answer.body.detail]).toEqual([status, expect.stringContaining(named)]);
    }
    await work();
    expect(await api.counts(topic, "g")).toMatchObject({ dead: 1 });
  });

  test("dead letters that arrive between preview and confirm are untouched", async () => {
    const { topic, ids } = await deadLetters(api, 3);
    const draft = await create("redrive", { topic });
    await publishMany(api, topic, 2);
    await drain(api, topic, "g", "dead");
    await control(draft, "start");
    expect(await after(0, draft)).toMatchObject({ state: "done", total: 3, applied: 3 });
    expect(idsOf(await api.pull(topic, "g"))).toEqual(ids);
  });

  test("a large set is prepared in the background, and what dies meanwhile does not join it", async () => {
    const topic = unique();
    await api.putGroup(topic, "g");
    await publishMany(api, topic, 3300);
    const lowest = await api.pull(topic, "g", { max: 10 });
    await drain(api, topic, "g", "dead");
    const operation = await create("redrive", { topic }, { start: true, tryFirst: 1 });
    expect(operation).toMatchObject({ state: "preparing", applied: 0 });
    api.broker.clock.advance(1);
    await api.ack(lowest, "dead");
    expect(await after(0, operation)).toMatchObject({ state: "paused", total: 3290, applied: 1 });
  });

  test("nor does a group that is created meanwhile", async () => {
    const topic = unique();
    await api.putGroup(topic, "g");
    await publishMany(api, topic, 3300);
    const operation = await create("cancel", { topic });
    expect(operation.state).toBe("preparing");
    api.broker.clock.advance(1);
    await api.putGroup(topic, "late", { from: "earliest" });
    await api.broker.upkeep.run("backfill");
    expect(await after(0, operation)).toMatchObject({ state: "draft", total: 3300 });
  });

  test("the command follows a redrive that it resumes while the set is still being prepared", async () => {
    const { topic } = await deadLetters(api, 3300);
    const { id } = await create("redrive", { topic }, { start: true });
    await api.post(`/operations/${id}/pause`);
    const resumed = runCli(["redrive", "--resume", id, "--wait", "1ms"], {
      env: { GLASSMQ_URL: api.url, GLASSMQ_TOKEN: TOKEN },
    });
    await eventually(async () => (await api.get(`/operations/${id}`)).state === "preparing");
    await after(0, { id });
    expect((await resumed).stdout).toContain("3,300 of 3,300 redriven");
  });

  test("the command gives a running redrive the rate that it is resumed with", async () => {
    const { topic } = await deadLetters(api, 20);
    const { id } = await create("redrive", { topic }, { start: true, ratePerSecond: 1 });
    const resumed = runCli(["redrive", "--resume", id, "--rate", "500", "--wait", "1ms"], {
      env: { GLASSMQ_URL: api.url, GLASSMQ_TOKEN: TOKEN },
    });
    await eventually(async () => (await api.get(`/operations/${id}`)).ratePerSecond === 500);
    await after(1000, { id });
    expect((await resumed).stdout).toContain("20 of 20 redriven");
  });

  test("what was leased or acted on since the preview is skipped, even if it is dead again", async () => {
    const { topic, ids } = await deadLetters(api, 5);
    const draft = await create("redrive", { topic });
    await api.post(`/messages/${ids[0]}/redrive`);
    await drain(api, topic, "g", "dead");
    await api.post(`/messages/${ids[1]}/redrive`);
    await api.pull(topic, "g");
    await api.post(`/messages/${ids[2]}/delete`);
    await api.post(`/messages/${ids[3]}/archive`);
    await control(draft, "start");
    expect(await after(0, draft)).toMatchObject({ state: "done", total: 5, applied: 1, skipped: 4 });
    expect(idsOf(await api.pull(topic, "g"))).toEqual([ids[4]]);
  });

  test("becoming due is no change, so a cancel still applies", async () => {
    const topic = unique();
    await api.putGroup(topic, "g");
    await api.publish(topic, { data: "timer", delayMs: 500 });
    const draft = await create("cancel", { topic, state: "scheduled" });
    await api.advance(500);
    await control(draft, "start");
    expect(await after(0, draft)).toMatchObject({ applied: 1, skipped: 0 });
  });

  test("of two operations on the same deliveries, each delivery is applied by one and skipped by the other", async () => {
    const { topic } = await deadLetters(api, 600);
    const request = { action: "redrive", filter: { topic }, start: true };
    const both = await Promise.all([api.post("/operations", request), other.post("/operations", request)]);
    await work();
    const [first, second] = await Promise.all(both.map(read));
    expect([first.applied + second.applied, first.skipped + second.skipped]).toEqual([600, 600]);
    expect(await api.counts(topic, "g")).toMatchObject({ pending: 600, dead: 0 });
  });

  test("listed deliveries that are gone, running or in another state are counted as skipped", async () => {
    const { topic, ids } = await deadLetters(api, 2);
    const [running] = await api.publish(topic, { data: "running" });
    await api.pull(topic, "g");
    const receipt = await runOn("redrive", [
      { id: ids[0], group: "g" },
      { id: ids[0], group: "g" },
      { id: ids[1], group: "g", state: "succeeded" },
      { id: ids[1], group: "absent" },
      { id: running, group: "g" },
      { id: "9223372036854775807", group: "g" },
    ]);
    expect(receipt).toMatchObject({ state: "done", total: 5, applied: 1, skipped: 4, filter: null });
  });

  test("an empty set is done at once", async () => {
    const { topic } = await deadLetters(api, 1);
    expect(await create("cancel", { topic }, { start: true })).toMatchObject({ state: "done", total: 0 });
  });
});

describe("actions", () => {
  test("a redrive reaches only the group that failed, and keeps the body", async () => {
    const topic = unique();
    const data = '{"orderId": 9007199254740993, "price": 1.0, "2": 0, "1": 0}';
    for (const group of ["a", "b", "c"]) await api.putGroup(topic, group);
    const [id] = await api.publish(topic, { data });
    for (const group of ["a", "b", "c"]) await drain(api, topic, group, group === "b" ? "dead" : "success");
    expect(await runOn("redrive", [{ id }])).toMatchObject({ total: 1, applied: 1 });
    const pulled = await Promise.all(["a", "b", "c"].map((group) => api.pull(topic, group)));
    expect(pulled).toMatchObject([[], [{ id, data, attempt: 2, generation: 0 }], []]);
  });

  test("a success is redriven only when its state is named", async () => {
    const topic = unique();
    await api.putGroup(topic, "g");
    await publishMany(api, topic, 2);
    await drain(api, topic, "g");
    expect(await run("redrive", { topic })).toMatchObject({ total: 0 });
    expect(await run("redrive", { topic, state: "succeeded" })).toMatchObject({ applied: 2 });
    expect(await api.pull(topic, "g")).toMatchObject([{ generation: 1 }, { generation: 1 }]);
  });

  test("an archived dead letter is redriven with its id and its whole history", async () => {
    const { topic, ids } = await deadLetters(api, 1);
    await run("archive", { topic });
    expect(await run("redrive", { topic })).toMatchObject({ total: 0 });
    const { applied, startedBy } = await run("redrive", { topic, archived: true });
    expect([applied, idsOf(await api.pull(topic, "g"))]).toEqual([1, ids]);
    const [{ history }] = (await api.get(`/messages/${ids[0]}`)).deliveries;
    const events = history.map(({ event }: any) => event).filter((event: string) => event !== "failed");
    expect(events).toEqual(["published", "leased", "dead", "archived", "redriven", "leased"]);
    expect(history.at(-2).by).toBe(startedBy);
  });

  test("redriven deliveries that share an order key come back in order", async () => {
    const { topic, ids } = await deadLetters(api, 4, () => ({ orderKey: "customer-1" }));
    await run("redrive", { topic });
    expect(idsOf(await drain(api, topic, "g"))).toEqual(ids);
  });

  test("retry, cancel, archive, restore and delete each take what they apply to", async () => {
    const { topic, ids } = await deadLetters(api, 1);
    await api.publish(topic, { data: "a", delayMs: DAY_MS }, { data: "b", delayMs: DAY_MS }, { data: "c" });
    const counts = () => api.counts(topic, "g");
    const retry = await run("retry", { topic });
    expect([retry.total, await counts()]).toMatchObject([2, { scheduled: 0, pending: 3 }]);
    expect(await run("cancel", { topic })).toMatchObject({ applied: 3, outcomes: NONE });
    expect((await read(retry)).outcomes).toEqual({ ...NONE, cancelled: 2 });
    expect([(await run("archive", { topic })).applied, await counts()]).toMatchObject([4, { dead: 0, cancelled: 0 }]);
    expect([(await run("restore", { topic })).applied, await counts()]).toMatchObject([4, { dead: 1, cancelled: 3 }]);
    expect([(await run("delete", { topic })).applied, await counts()]).toMatchObject([4, { dead: 0, cancelled: 0 }]);
    expect((await api.request("GET", `/messages/${ids[0]}`)).status).toBe(404);
  });
});

describe("pace", () => {
  test("two nodes together keep to the rate, and make up for a second at most", async () => {
    const { topic } = await deadLetters(api, 60);
    const operation = await run("redrive", { topic }, { ratePerSecond: 10 });
    const applied = [operation.applied];
    for (const ms of [99, 1, 900, 60_000]) applied.push((await after(ms, operation)).applied);
    expect(applied).toEqual([1, 1, 2, 11, 22]);
    await control(operation, "start", { ratePerSecond: 1000 });
    expect(await after(100, operation)).toMatchObject({ state: "done", applied: 60, ratePerSecond: 1000 });
  });

  test("skipping uses none of the rate", async () => {
    const { topic, ids } = await deadLetters(api, 40, (index) => ({ key: index < 38 ? "gone" : "kept" }));
    const draft = await create("redrive", { topic });
    await run("delete", { topic, key: "gone" });
    await control(draft, "start", { ratePerSecond: 0.5 });
    expect(await after(0, draft)).toMatchObject({ state: "running", skipped: 38, applied: 1 });
    expect(await after(1999, draft)).toMatchObject({ applied: 1 });
    expect(await after(1, draft)).toMatchObject({ state: "done", applied: 2 });
    expect(idsOf(await api.pull(topic, "g"))).toEqual(ids.slice(38));
  });

  test("it pauses after the first few, and goes on when started again", async () => {
    const { topic } = await deadLetters(api, 30);
    const draft = await create("redrive", { topic });
    await control(draft, "start", { tryFirst: 10 });
    expect(await after(0, draft)).toMatchObject({ state: "paused", applied: 10, tryFirst: 10 });
    await control(draft, "start", { tryFirst: 5 });
    expect(await after(1000, draft)).toMatchObject({ state: "paused", applied: 15 });
    await control(draft, "start");
    expect(await after(0, draft)).toMatchObject({ state: "done", applied: 30 });
  });

  test("a trial as large as the set ends it", async () => {
    const { topic } = await deadLetters(api, 3);
    expect(await run("redrive", { topic }, { tryFirst: 3 })).toMatchObject({ state: "done", applied: 3 });
  });

  test("a pause holds it, and a cancel leaves the rest alone for good", async () => {
    const { topic } = await deadLetters(api, 10);
    const operation = await run("redrive", { topic }, { ratePerSecond: 1 });
    await control(operation, "pause");
    expect(await after(5000, operation)).toMatchObject({ state: "paused", applied: 1 });
    await control(operation, "start");
    expect(await after(0, operation)).toMatchObject({ state: "running", applied: 2 });
    await control(operation, "cancel");
    expect(await after(5000, operation)).toMatchObject({ state: "cancelled", applied: 2, total: 10 });
    const again = await api.request("POST", `/operations/${operation.id}/start`);
    expect([again.status, again.body.state]).toEqual([409, "cancelled"]);
    expect(await api.counts(topic, "g")).toMatchObject({ dead: 8 });
  });
});

describe("receipts", () => {
  test("outcomes keep moving after it is done, and record only the first finish", async () => {
    const { topic, ids } = await deadLetters(api, 6);
    await api.putGroup(topic, "g", { maxRetries: 1, retryDelayMs: 0 });
    const operation = await run("redrive", { topic });
    expect(operation).toMatchObject({ state: "done", outcomes: { ...NONE, open: 6 } });
    await api.post(`/messages/${ids[5]}/cancel`);
    const pulled = await api.pull(topic, "g");
    await api.ack(pulled.slice(0, 2));
    await api.ack(pulled.slice(2, 3), "dead");
    await api.ack(pulled.slice(3), "retry");
    expect((await read(operation)).outcomes).toEqual({ succeeded: 2, dead: 1, cancelled: 1, open: 2 });

    await api.broker.upkeep.run("operation-outcomes");
    const second = await run("redrive", { topic });
    await api.pull(topic, "g", { autoAck: true });
    const outcomes = { succeeded: 4, dead: 1, cancelled: 1, open: 0 };
    expect((await read(operation)).outcomes).toEqual(outcomes);
    await api.broker.upkeep.run("operation-outcomes");
    expect((await api.get(`/operations?topic=${topic}`)).operations).toMatchObject([
      { id: second.id, outcomes: { ...NONE, succeeded: 1 } },
      { id: operation.id, outcomes },
    ]);
    expect(idsOf((await api.get(`/deliveries?operation=${operation.id}&outcome=dead`)).deliveries)).toEqual([ids[2]]);
  });

  test("while the consumer still fails at once, each is redriven once and reported dead again", async () => {
    const { topic } = await deadLetters(api, 600);
    const operation = await create("redrive", { topic }, { start: true });
    let done = false;
    const working = work().finally(() => {
      done = true;
    });
    let failed = 0;
    while (!done) failed += (await drain(other, topic, "g", "retry")).length;
    await working;
    failed += (await drain(api, topic, "g", "retry")).length;
    expect(failed).toBe(600);
    expect(await after(1000, operation)).toMatchObject({
      state: "done",
      applied: 600,
      outcomes: { ...NONE, dead: 600 },
    });
  });

  test("deleting the group closes the open outcomes and skips the rest", async () => {
    const { topic } = await deadLetters(api, 5);
    const operation = await run("redrive", { topic }, { tryFirst: 2 });
    await api.pull(topic, "g", { max: 1 });
    await api.delete(`${groupPath(topic, "g")}?force=true`);
    await api.broker.upkeep.run("retention");
    await control(operation, "start");
    expect(await after(0, operation)).toMatchObject({ state: "done", skipped: 3, outcomes: { ...NONE, cancelled: 2 } });
  });

  test("the list is newest first, pages, and leaves out drafts", async () => {
    const { topic } = await deadLetters(api, 1);
    const started = [await run("archive", { topic }), await run("restore", { topic }), await run("redrive", { topic })];
    const draft = await create("cancel", { topic, from: "2020-01-01T08:00:00+08:00" });
    expect(draft.filter).toEqual({ topic, from: "2020-01-01T00:00:00.000Z" });
    const first = await api.get(`/operations?topic=${topic}&limit=2`);
    const second = await api.get(`/operations?topic=${topic}&limit=2&cursor=${first.nextCursor}`);
    expect(idsOf([...first.operations, ...second.operations])).toEqual(idsOf(started).reverse());
    expect(second.nextCursor).toBeNull();
    expect(idsOf((await api.get(`/operations?topic=${topic}&state=draft`)).operations)).toEqual([draft.id]);
  });

  test("starting, pausing and cancelling are in the audit log, without the text that was searched for", async () => {
    const { topic } = await deadLetters(api, 3, () => ({ data: "card 4111" }));
    const operation = await run("redrive", { topic, text: "4111" }, { ratePerSecond: 1 });
    await control(operation, "pause");
    await control(operation, "cancel");
    const entries = (await api.get(`/audit?topic=${topic}`)).entries.filter((entry: any) =>
      /^operation/.test(entry.action),
    );
    expect(entries.map(({ action }: any) => action)).toEqual([
      "operation.cancel",
      "operation.pause",
      "operation.start",
    ]);
    expect(entries[2]).toMatchObject({ target: operation.id, detail: { action: "redrive", total: 3 } });
    expect(JSON.stringify(entries.map(({ detail }: any) => detail.filter.text))).not.toContain("4111");
  });

  test("a token limited to other topics can neither see nor touch an operation", async () => {
    const { topic, ids } = await deadLetters(api, 1);
    const operation = await run("archive", { topic });
    const tokenFor = async (fields: object) =>
      httpApi(api.url, (await api.post("/tokens", { name: unique(), ...fields })).token);
    const outsider = await tokenFor({ scopes: ["operate", "read"], topics: [topic.toUpperCase()] });
    const answers = await Promise.all([
      outsider.request("GET", `/operations/${operation.id}`),
      outsider.request("POST", `/operations/${operation.id}/cancel`),
      outsider.request("POST", "/operations", { action: "delete", filter: { topic } }),
      outsider.request("POST", "/operations", { action: "delete", deliveries: [{ id: ids[0], group: "g" }] }),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([404, 404, 403, 201]);
    expect(answers[3].body).toMatchObject({ total: 1, skipped: 1, sample: [] });
    expect(answers[3].text).not.toContain(topic);
    expect((await outsider.get("/operations")).operations).toEqual([]);

    const viewer = await tokenFor({ scopes: ["read"], topics: [topic], seesBodies: false });
    expect(idsOf((await viewer.get("/operations")).operations)).toEqual([operation.id]);
    expect((await viewer.get(`/operations/${operation.id}`)).sample).toMatchObject([{ id: ids[0], preview: null }]);
    expect((await viewer.request("POST", `/operations/${operation.id}/start`)).status).toBe(403);
  });

  test("a draft goes after a day and a receipt after 30, while a paused operation stays", async () => {
    const { topic } = await deadLetters(api, 3);
    const draft = await create("redrive", { topic });
    const paused = await run("redrive", { topic }, { tryFirst: 1 });
    const done = await run("archive", { topic });
    const kept = async (ms: number) => {
      await api.advance(ms, "operation-expiry");
      const ids = [draft, paused, done].map(({ id }) => Number(id));
      const rows = await api.broker.db.query<{ id: number }>(sql`SELECT id FROM operations WHERE id IN (${ids})
        UNION ALL SELECT DISTINCT operation_id FROM operation_items WHERE operation_id IN (${ids}) ORDER BY id`);
      return rows.map(({ id }) => String(id));
    };
    expect(await kept(DAY_MS)).toEqual([paused.id, paused.id, done.id, done.id]);
    expect((await api.request("POST", `/operations/${draft.id}/start`)).status).toBe(404);
    expect(await kept(29 * DAY_MS)).toEqual([paused.id, paused.id]);
  });
});
