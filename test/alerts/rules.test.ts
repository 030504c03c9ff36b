import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { RULE_KINDS } from "../../contract/alert-kinds.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../contract/limits.ts";
import { claimChannel, readChannels } from "../../db/alerts/channels.ts";
import { insertNotices, readWaitingNotices } from "../../db/alerts/notices.ts";
import { unique } from "../support/broker.ts";
import { drain, publishMany } from "../support/traffic.ts";
import { type MockHook, mockHook } from "./mock-hook.ts";
import { type AlertingBroker, alertingBroker } from "./support.ts";

let t: AlertingBroker;
let hook: MockHook;
let rulesAtFirst: unknown[];
let topic: string;

const addChannel = (name: string) =>
  t.put(`/alerts/channels/${name}`, {
    target: { kind: "webhook", url: `${hook.url}/${name}`, secret: "a-secret-of-some-length" },
  });

beforeAll(async () => {
  [t, hook] = await Promise.all([alertingBroker(), mockHook()]);
  rulesAtFirst = (await t.get("/alerts/rules")).rules;
});
afterAll(() => Promise.all([t.stop(), hook.close()]));
beforeEach(async () => {
  topic = unique();
  hook.requests.length = 0;
  hook.answer = () => ({});
  await addChannel("team");
});
afterEach(() => t.reset());

const heard = (kind: string) => hook.requests.map(({ json }) => json.data).filter((data) => data.kind === kind);
const states = (kind: string) => heard(kind).map(({ state }) => state);
const addRule = (rule: object) => t.post("/alerts/rules", { topic, ...rule });
const notices = async () => (await t.get("/alerts/notices")).notices;

/** Publishes and answers `count` messages, of which `failing` fail. */
async function traffic(count: number, failing: number) {
  await t.putGroup(topic, "g", { retryDelayMs: DAY_MS, maxRetryDelayMs: DAY_MS });
  await publishMany(t, topic, count);
  const pulled = await t.pull(topic, "g");
  await t.ack(pulled.slice(0, failing), "retry", { error: "TypeError: sku is undefined" });
  await t.ack(pulled.slice(failing));
}

test("the first channel brings a rule of each kind, and one that is deleted stays so", async () => {
  expect(rulesAtFirst).toEqual([]);
  const { rules } = await t.get("/alerts/rules");
  expect(rules.map(({ kind }: any) => kind)).toEqual(RULE_KINDS);
  await t.delete(`/alerts/rules/${rules[1].id}`);
  await addChannel("second");
  expect((await t.get("/alerts/rules")).rules).toHaveLength(RULE_KINDS.length - 1);
});

test("dead letters are told once by three nodes, with the cause and a link, and once when they stop", async () => {
  const brokers = [t.broker, (await t.addNode()).broker, (await t.addNode()).broker];
  const allTick = async (ms: number) => {
    t.broker.clock.advance(ms);
    for (const task of ["ledger", "charts", "alert-rules", "alert-notices"])
      await Promise.all(brokers.map(({ upkeep }) => upkeep.run(task)));
  };
  for (let round = 0; round < 3; round++) {
    await t.kill("TypeError: sku is undefined", topic);
    await allTick(10_000);
  }
  const link = `https://mq.example.com/dead-letters?topic=${topic}&group=stock`;
  expect(heard("dead_letters")).toMatchObject([{ state: "firing", cause: "TypeError: sku is undefined", link }]);
  expect((await t.get("/alerts/incidents?state=firing")).incidents).toMatchObject([{ topic, value: 3 }]);
  await allTick(7 * MINUTE_MS);
  await allTick(10_000);
  expect(states("dead_letters")).toEqual(["firing", "cleared"]);
  expect(hook.requests[1]?.json.text).toMatch(/^\[GlassMQ\] Cleared: New dead letters .*\nIt lasted 7.3 minutes/);
});

test("a backlog must last to be told, and a dip under the threshold does not make a second incident", async () => {
  await addRule({ kind: "backlog", threshold: 3, forMs: MINUTE_MS });
  await t.putGroup(topic, "g");
  await publishMany(t, topic, 3);
  await t.tick();
  await drain(t, topic, "g");
  await t.tick(MINUTE_MS);
  await publishMany(t, topic, 3);
  await t.tick();
  await t.tick(50_000);
  expect(states("backlog")).toEqual([]);
  await t.tick();
  expect(heard("backlog")).toMatchObject([{ summary: "The backlog reached 3; the threshold is 3." }]);
  await drain(t, topic, "g");
  await t.tick();
  await publishMany(t, topic, 3);
  await t.tick();
  await drain(t, topic, "g");
  await t.tick();
  await t.tick(50_000);
  expect(states("backlog")).toEqual(["firing"]);
  await t.tick();
  expect(states("backlog")).toEqual(["firing", "cleared"]);
});

test("no consumer and a long wait are told by default, but not of a paused, broadcast or empty group", async () => {
  await t.putGroup(topic, "forsaken");
  await t.putGroup(topic, "paused", { paused: true });
  await t.putGroup(topic, "broadcast", { expiresAfterMs: DAY_MS });
  await t.publish(topic, { data: "x" });
  await t.putGroup(topic, "empty");
  for (const ms of [10_000, 10 * MINUTE_MS, MINUTE_MS]) await t.tick(ms);
  expect(heard("no_consumer")).toMatchObject([{ group: "forsaken", value: 1 }]);
  expect(heard("oldest_wait")).toMatchObject([
    { group: "forsaken", summary: "The oldest delivery waited 11.2 minutes; the threshold is 10 minutes." },
  ]);
});

test("a consumer that holds a lease counts as live", async () => {
  await addRule({ kind: "no_consumer", forMs: 0 });
  await t.putGroup(topic, "g");
  await publishMany(t, topic, 2);
  await t.tick();
  await t.pull(topic, "g", { max: 1, leaseMs: HOUR_MS, consumer: "slow" });
  await t.tick(MINUTE_MS);
  expect(states("no_consumer")).toEqual(["firing", "cleared"]);
});

test("a failure rate is told only when there are enough attempts to go by", async () => {
  await addRule({ kind: "failure_rate", forMs: 0 });
  await traffic(5, 5);
  await t.tick();
  expect(states("failure_rate")).toEqual([]);
  await traffic(20, 0);
  await t.tick();
  expect(heard("failure_rate")).toMatchObject([{ value: 0.2, cause: "TypeError: sku is undefined" }]);
  await traffic(100, 0);
  await t.tick();
  expect(states("failure_rate")).toEqual(["firing", "cleared"]);
});

test("a regressed release is told, and clears when the failures end rather than when its watch does", async () => {
  await traffic(100, 0);
  await t.tick(MINUTE_MS);
  const { id } = await t.post("/releases", { name: "1.8", topics: [topic] });
  await t.tick(20_000);
  await traffic(100, 20);
  await t.tick();
  expect(heard("release_regressed")).toMatchObject([
    {
      summary: "Worse since release 1.8: 20% of attempts failed, against 0% before.",
      cause: "TypeError: sku is undefined",
      link: `https://mq.example.com/releases/${id}`,
    },
  ]);
  await t.advance(HOUR_MS, "roll-up", "releases");
  await traffic(100, 20);
  await t.tick();
  expect([(await t.get(`/releases/${id}`)).settled, states("release_regressed")]).toEqual([true, ["firing"]]);
  await traffic(400, 0);
  await t.tick();
  expect(states("release_regressed")).toEqual(["firing", "cleared"]);
});

test("a second bad release has an alert of its own", async () => {
  await traffic(100, 0);
  await t.tick(MINUTE_MS);
  const ids: string[] = [];
  for (const [name, failing] of [
    ["a", 20],
    ["b", 80],
  ] as const) {
    ids.push((await t.post("/releases", { name, topics: [topic] })).id);
    await t.tick(20_000);
    await traffic(100, failing);
    for (let check = 0; check < 3; check++) await t.tick();
  }
  const about = (index: number) => ({ link: `https://mq.example.com/releases/${ids[index]}` });
  expect(heard("release_regressed")).toMatchObject([
    { ...about(0), state: "firing" },
    { ...about(0), closedBecause: "later_release" },
    { ...about(1), state: "firing" },
  ]);
});

test("a release's alert that only the watch can judge says so when the watch ends", async () => {
  const work = async (handlerMs: number) => {
    await t.putGroup(topic, "g");
    await publishMany(t, topic, 40);
    const pulled = await t.pull(topic, "g");
    t.broker.clock.advance(handlerMs);
    await t.ack(pulled);
    await t.tick(30_000 - handlerMs);
  };
  for (let step = 0; step < 6; step++) await work(50);
  await t.post("/releases", { name: "1.8", topics: [topic] });
  for (let step = 0; step < 64; step++) await work(3000);
  expect(heard("release_regressed")).toMatchObject([{ state: "firing" }, { closedBecause: "watch_ended" }]);
});

test("an alert of dead letters names what killed most of them, also at a later peak", async () => {
  await t.putGroup(topic, "stock", { retryDelayMs: DAY_MS, maxRetryDelayMs: DAY_MS });
  await publishMany(t, topic, 5);
  await t.ack(await t.pull(topic, "stock"), "retry", { error: "Error: only retried" });
  const causeAfter = async (...errors: string[]) => {
    for (const error of errors) await t.kill(error, topic);
    await t.tick();
    return (await t.get("/alerts/incidents?state=firing")).incidents.find(({ kind }: any) => kind === "dead_letters")
      .cause;
  };
  expect(await causeAfter("Error: first")).toBe("Error: first");
  expect(await causeAfter("Error: second", "Error: second")).toBe("Error: second");
});

test("a release whose consumer is gone is told in the words of its reason", async () => {
  await traffic(100, 0);
  await t.tick();
  await t.post("/releases", { name: "1.8", topics: [topic] });
  for (let step = 0; step < 3; step++) {
    await publishMany(t, topic, 10);
    await t.tick(30_000);
  }
  expect(heard("release_regressed")).toMatchObject([
    { summary: expect.stringMatching(/^Worse since release 1\.8\. No consumer since .* UTC; 20 waiting, was 0\.$/) },
  ]);
  await drain(t, topic, "g");
  for (const ms of [10_000, 35_000, 35_000]) await t.tick(ms);
  expect(states("release_regressed")).toEqual(["firing", "cleared"]);
});

test("a held group is told as failing, however few attempts failed", async () => {
  await addRule({ kind: "failure_rate", forMs: 0 });
  await t.putGroup(topic, "g");
  await publishMany(t, topic, 1);
  await t.ack(await t.pull(topic, "g"), "retry", { error: "HTTP 429", pauseMs: MINUTE_MS });
  await t.tick();
  expect(heard("failure_rate")).toMatchObject([
    { held: true, summary: expect.stringContaining("held"), cause: "HTTP 429" },
  ]);
});

test("an incident that ends because its rule is off or its group is gone does not say that all is well", async () => {
  const other = await t.kill();
  await t.kill("boom", topic);
  await t.tick();
  await addRule({ kind: "dead_letters", enabled: false });
  await t.delete(`/topics/${other}?force=true`);
  hook.requests.length = 0;
  await t.tick();
  const closings = Object.fromEntries(hook.requests.map(({ json }) => [json.data.closedBecause, json.text]));
  expect(closings).toEqual({
    rule_off: expect.stringMatching(/^\[GlassMQ\] No longer watched: .*\nIts rule was turned off/),
    group_deleted: expect.stringMatching(/No longer watched: .*\nThe group was deleted/),
  });
});

test("a raised threshold ends an incident that a trickle keeps open, so the next flood is told", async () => {
  await t.kill("boom", topic);
  await t.tick();
  await addRule({ kind: "dead_letters", threshold: 4 });
  await t.kill("boom", topic);
  await t.tick();
  for (let more = 0; more < 2; more++) await t.kill("boom", topic);
  await t.tick();
  expect(heard("dead_letters")).toMatchObject([
    { state: "firing", threshold: 1 },
    { state: "cleared", closedBecause: "rule_changed" },
    { state: "firing", threshold: 4 },
  ]);
});

test("an incident follows a threshold that it still meets, and ends with its group even if the name is used again", async () => {
  const { id } = await addRule({ kind: "backlog", threshold: 2, forMs: 0 });
  await t.putGroup(topic, "g");
  await publishMany(t, topic, 5);
  await t.tick();
  await t.put(`/alerts/rules/${id}`, { threshold: 4 });
  await t.tick();
  await t.delete(`/topics/${topic}/groups/g?force=true`);
  await t.putGroup(topic, "g", { from: "latest" });
  await t.tick();
  expect(heard("backlog")).toMatchObject([{ threshold: 2 }, { threshold: 4, closedBecause: "group_deleted" }]);
});

test("a channel that is turned on again gets the alert that it missed, and the clearing that it is owed", async () => {
  const turn = (enabled: boolean) => t.put("/alerts/channels/team", { enabled });
  hook.answer = () => ({ status: 500 });
  await t.kill("boom", topic);
  await t.tick();
  await turn(false);
  hook.requests.length = 0;
  hook.answer = () => ({});
  await turn(true);
  await t.tick();
  await turn(false);
  await t.tick(10 * MINUTE_MS);
  expect(states("dead_letters")).toEqual(["firing"]);
  await turn(true);
  await t.tick();
  expect(states("dead_letters")).toEqual(["firing", "cleared"]);
});

test.each([
  ["a new alert on the same group", () => t.kill("again", topic), ["firing", "cleared", "firing"]],
  ["a test that works", () => t.post("/alerts/channels/team/test"), ["firing", "cleared"]],
])("notices that wait for a late retry go after %s", async (_, act, sent) => {
  hook.answer = () => ({ status: 502 });
  await t.kill("boom", topic);
  for (const minutes of [1, 1, 1, 2, 6, 16]) await t.tick(minutes * MINUTE_MS);
  hook.answer = () => ({});
  await act();
  hook.requests.length = 0;
  await t.tick();
  expect(states("dead_letters")).toEqual(sent);
});

test.each([
  ["after a second incident", [10_000, 10 * MINUTE_MS], undefined],
  ["during a second incident, which ends before it is told,", [undefined], 10 * MINUTE_MS],
])("a channel that is turned on %s still hears that the first has cleared", async (_, whileOff, afterwards) => {
  await t.kill("boom", topic);
  await t.tick();
  await t.put("/alerts/channels/team", { enabled: false });
  await t.tick(10 * MINUTE_MS);
  await t.kill("again", topic);
  for (const ms of whileOff) await t.tick(ms);
  await t.put("/alerts/channels/team", { enabled: true });
  await t.tick(afterwards);
  expect(states("dead_letters")).toEqual(["firing", "cleared"]);
});

test("tries that come early, because the channel takes other notices, use no retry up", async () => {
  hook.answer = ({ json }) => ({ status: json.type === "test" ? 200 : 500 });
  await t.kill("boom", topic);
  for (let round = 0; round < 12; round++) {
    await t.tick();
    await t.post("/alerts/channels/team/test");
  }
  expect(await notices()).toMatchObject([{ state: "waiting", attempts: 12 }]);
});

test("the rest that a service asks for is shown, is no refused work, and does not bind a new address", async () => {
  hook.answer = () => ({ status: 429, headers: { "retry-after": "1800" } });
  await t.kill("boom", topic);
  await t.tick();
  await t.post(`/alerts/notices/${(await notices())[0].id}/resend`);
  expect(Date.parse((await notices())[0].nextAttemptAt) - t.broker.clock.now()).toBe(30 * MINUTE_MS);
  expect((await t.request("POST", "/alerts/channels/team/test")).status).toBe(429);
  expect((await t.get("/health")).troubles).toEqual([]);
  hook.answer = () => ({});
  await addChannel("team");
  await t.tick();
  expect(await notices()).toMatchObject([{ state: "sent" }]);
});

test("the alert of a group that forwards its dead letters links to a list that has them", async () => {
  await t.putGroup(topic, "stock", { deadLetter: { topic: unique() } });
  await t.kill("boom", topic);
  await t.tick();
  const { pathname, search } = new URL(heard("dead_letters")[0].link);
  expect([pathname, (await t.get(`/deliveries${search}`)).deliveries.length]).toEqual(["/messages", 1]);
});

test("an alert that failed cannot be sent after its incident has cleared", async () => {
  hook.answer = () => ({ status: 500 });
  await t.kill();
  await t.tick();
  await t.put("/alerts/channels/team", { enabled: false });
  hook.answer = () => ({});
  await t.tick(7 * MINUTE_MS);
  await t.put("/alerts/channels/team", { enabled: true });
  await t.tick();
  const [cleared, alert] = await notices();
  expect([cleared.state, alert.state, alert.outdated]).toEqual(["sent", "failed", true]);
  expect((await t.request("POST", `/alerts/notices/${alert.id}/resend`)).status).toBe(409);
});

test("the narrowest rule decides: it can send elsewhere, or silence a group", async () => {
  await addChannel("payments");
  await addRule({ kind: "dead_letters", channels: ["payments"] });
  await addRule({ kind: "dead_letters", group: "noisy", enabled: false });
  await t.kill("boom", topic, "noisy");
  await t.kill("boom", topic, "quiet");
  await t.tick();
  expect(hook.requests.map(({ url, json }) => [url.pathname, json.data.group])).toEqual([["/payments", "quiet"]]);
  expect((await t.request("DELETE", "/alerts/channels/payments")).status).toBe(409);
});

test("a channel added during an incident hears of it, and one that is off hears nothing", async () => {
  await t.put("/alerts/channels/team", { enabled: false });
  await t.kill();
  await t.tick();
  await addChannel("late");
  await t.tick();
  await t.tick(7 * MINUTE_MS);
  expect(hook.requests.map(({ url, json }) => url.pathname + json.type)).toEqual([
    "/lateincident.firing",
    "/lateincident.cleared",
  ]);
});

test("a failed send is shown and retried, and its clearing notice does not overtake it", async () => {
  hook.answer = () => ({ status: 500 });
  await t.kill();
  for (const ms of [10_000, 10_000, 30_000, MINUTE_MS, 5 * MINUTE_MS]) await t.tick(ms);
  hook.answer = () => ({});
  await t.tick(2 * MINUTE_MS);
  expect(await notices()).toMatchObject([
    { incident: { state: "cleared" }, state: "waiting" },
    { incident: { state: "firing" }, state: "waiting", attempts: 5, error: "HTTP 500." },
  ]);
  expect((await t.get("/alerts/channels")).channels).toMatchObject([{ error: "HTTP 500.", sentAt: null }]);
  hook.requests.length = 0;
  await t.tick(15 * MINUTE_MS);
  expect(states("dead_letters")).toEqual(["firing", "cleared"]);
  expect((await t.get("/alerts/channels")).channels).toMatchObject([{ error: null }]);
});

test("hundreds of notices that wait for their retry do not hold up a new one", async () => {
  hook.answer = () => ({ status: 500 });
  await t.kill();
  await t.tick();
  const { value: failed } = await readWaitingNotices(t.broker.db, (await readChannels(t.broker.db))[0]!.id).next();
  const later = t.broker.clock.now() + HOUR_MS;
  await insertNotices(t.broker.db, failed!.incident, Array(450).fill(failed!.channelId), later);
  hook.answer = () => ({});
  await t.kill("boom", topic);
  await t.tick();
  expect(heard("dead_letters").map((data) => data.topic)).toContain(topic);
});

test("a notice cannot be sent again while its channel is off, which would never hear that it cleared", async () => {
  hook.answer = () => ({ status: 500 });
  await t.kill();
  await t.tick();
  await t.put("/alerts/channels/team", { enabled: false });
  const [notice] = await notices();
  const resend = async () => (await t.request("POST", `/alerts/notices/${notice.id}/resend`)).status;
  expect([await resend(), (await notices())[0].state]).toEqual([409, "failed"]);
  await t.put("/alerts/channels/team", { enabled: true });
  expect(await resend()).toBe(200);
});

test("after eight attempts a notice has failed, and can be sent again by hand", async () => {
  hook.answer = () => ({ status: 500 });
  await t.kill();
  await t.tick();
  for (let count = 0; count < 9; count++) await t.advance(3 * HOUR_MS, "alert-notices");
  const [notice] = await notices();
  expect([notice.state, notice.attempts, hook.requests.length]).toEqual(["failed", 8, 8]);
  hook.answer = () => ({});
  await t.post(`/alerts/notices/${notice.id}/resend`);
  await t.advance(0, "alert-notices");
  expect(await notices()).toMatchObject([{ state: "sent" }]);
  expect((await t.request("POST", `/alerts/notices/${notice.id}/resend`)).status).toBe(404);
});

test("a notice is not lost with the node that was sending it", async () => {
  const now = t.broker.clock.now();
  const [channel] = await readChannels(t.broker.db);
  await claimChannel(t.broker.db, channel!.id, now, now + 2 * MINUTE_MS);
  await t.kill();
  await t.tick();
  expect(states("dead_letters")).toEqual([]);
  await t.tick(2 * MINUTE_MS);
  expect(states("dead_letters")).toEqual(["firing"]);
});

test("incidents and notices are forgotten after 90 days", async () => {
  await t.kill();
  await t.tick();
  await t.tick(7 * MINUTE_MS);
  await t.advance(89 * DAY_MS, "alert-retention");
  expect(await notices()).toHaveLength(2);
  await t.advance(2 * DAY_MS, "alert-retention");
  expect([await notices(), (await t.get("/alerts/incidents")).incidents]).toEqual([[], []]);
});

test("a rule that cannot mean what was meant is refused, and a PUT changes only what it names", async () => {
  const faults: [object, RegExp][] = [
    [{ kind: "failure_rate", topic, threshold: 5 }, /5% is 0.05/],
    [{ kind: "backlog", topic, threshold: 0 }, /above 0/],
    [{ kind: "backlog", group: "g" }, /needs a "topic"/],
    [{ kind: "backlog", topic, channels: ["tema"] }, /"tema", which is no channel/],
    [{ kind: "release_regressed", topic, threshold: 1 }, /does not apply/],
    [{ kind: "dead_letters" }, /same kind, topic and group/],
  ];
  for (const [rule, reason] of faults)
    expect((await t.request("POST", "/alerts/rules", rule)).body.detail).toMatch(reason);
  const rule = await addRule({ kind: "backlog", threshold: 5, forMs: 0, channels: ["team"] });
  expect(await t.put(`/alerts/rules/${rule.id}`, { threshold: null })).toEqual({ ...rule, threshold: 10_000 });
});
