import { afterAll, expect, test } from "vitest";
import { groupPath, testBroker, topicPath, unique } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { panelQueries, ruleQueries, scrape, variableQueries, work } from "./support.ts";

const t = await testBroker({ clock: new StoppedClock(), manualUpkeep: true });
const other = await t.addNode();
afterAll(t.stop);

/** The samples of a topic, by their name and any further label's value. */
async function countsOf({ url }: { url: string }, topic: string) {
  const samples = (await scrape(url)).filter(({ labels }) => labels.topic === topic);
  return Object.fromEntries(
    samples.map(({ name, labels, value }) => [
      [name.replace("glassmq_", ""), labels.outcome ?? labels.le ?? []].flat().join(" "),
      value,
    ]),
  );
}

test("each node counts what it committed, from 0, so that the nodes add up", async () => {
  const topic = unique();
  await t.putGroup(topic, "stock");
  const none = { messages_published_total: 0, new_deliveries_total: 0, dead_letters_total: 0 };
  expect(await countsOf(t, topic)).toMatchObject({ ...none, "attempts_total failed": 0 });
  await work(t, topic);
  expect(await countsOf(other, topic)).toMatchObject(none);

  const [dead] = (await other.get(`/deliveries?topic=${topic}&state=dead`)).deliveries;
  await other.post(`/messages/${dead.id}/redrive`, { group: "stock" });
  await other.pull(topic, "stock", { leaseMs: 1000 });
  t.broker.clock.advance(1000);
  await other.broker.upkeep.run("timers");
  expect(await countsOf(t, topic)).toMatchObject({
    messages_published_total: 5,
    new_deliveries_total: 5,
    "attempts_total succeeded": 2,
    "attempts_total failed": 2,
    "attempts_total expired": 0,
    dead_letters_total: 1,
    redrives_total: 0,
  });
  expect(await countsOf(other, topic)).toMatchObject({ ...none, "attempts_total expired": 2, redrives_total: 1 });
});

test("a repeated publish, a repeated ack and a refused publish are not counted", async () => {
  const topic = unique();
  await t.putGroup(topic, "stock");
  for (const data of ["a", "a", "another body"])
    await t.request("POST", `${topicPath(topic)}/messages`, { data }, { "idempotency-key": "once" });
  const held = await t.pull(topic, "stock");
  for (let times = 0; times < 2; times++) await t.ack(held);
  expect(await countsOf(t, topic)).toMatchObject({ messages_published_total: 1, "attempts_total succeeded": 1 });
});

test("the histograms hold the wait and the handler's time, and a retry adds no wait", async () => {
  const topic = unique();
  await t.putGroup(topic, "stock");
  await t.publish(topic, { data: "x" });
  t.broker.clock.advance(30_000);
  for (const [ms, outcome] of [
    [2000, "retry"],
    [70, "success"],
  ] as const) {
    const held = await t.pull(topic, "stock");
    t.broker.clock.advance(ms);
    await t.ack(held, outcome, outcome === "retry" ? { delayMs: 0 } : {});
  }
  expect(await countsOf(t, topic)).toMatchObject({
    retries_total: 1,
    "wait_duration_seconds_bucket 15": 0,
    "wait_duration_seconds_bucket 60": 1,
    wait_duration_seconds_count: 1,
    "handler_duration_seconds_bucket 0.05": 0,
    "handler_duration_seconds_bucket 0.1": 1,
    "handler_duration_seconds_bucket 1": 1,
    "handler_duration_seconds_bucket 2.5": 2,
    "handler_duration_seconds_bucket +Inf": 2,
    handler_duration_seconds_sum: expect.closeTo(2.07, 0.7),
  });
});

test("refusals are counted by reason", async () => {
  const topic = unique();
  await t.putGroup(topic, "stock", { maxLength: 1, overflow: "reject" });
  for (let times = 0; times < 3; times++) await t.request("POST", `${topicPath(topic)}/messages`, { data: "x" });
  expect(await scrape(t.url)).toContainEqual({
    name: "glassmq_refusals_total",
    labels: { reason: "group_full" },
    value: 2,
  });
});

test("the counters of a deleted group are forgotten, and the others stay", async () => {
  const topic = unique();
  for (const group of ["stock", "gone"]) await t.putGroup(topic, group);
  await t.publish(topic, { data: "x" });
  const before = t.broker.counters.groups.size;
  await t.delete(`${groupPath(topic, "gone")}?force=true`);
  await t.broker.upkeep.run("counters");
  expect(t.broker.counters.groups.size).toBe(before - 1);
  expect(await countsOf(t, topic)).toMatchObject({ new_deliveries_total: 1, messages_published_total: 1 });
});

test("every metric, label and label value that the dashboard and the rules use is exposed", async () => {
  const topic = unique();
  await t.putGroup(topic, "stock");
  await work(t, topic);
  // Prometheus adds `up`, and these two labels.
  const samples = [...(await scrape(t.url)), { name: "up", labels: {} }].map(({ name, labels }) => ({
    name,
    labels: { job: "glassmq", instance: "node", ...labels } as Record<string, string>,
  }));
  const queries = [...panelQueries, ...ruleQueries, ...variableQueries];
  expect(queries.length).toBeGreaterThan(40);
  for (const { expr, text } of queries) {
    const selectors = [...expr.matchAll(/\b((?:glassmq|process|nodejs)_\w+|up\b)(?:\{([^}]*)\})?/g)];
    expect(selectors, expr).not.toEqual([]);
    const named = [...expr.matchAll(/\b(?:by|on) \(([^)]*)\)/g), ...text.matchAll(/(?:\{\{|\$labels\.)(\w+)/g)];
    for (const [, metric, matchers = ""] of selectors) {
      const series = samples.filter(({ name }) => name === metric);
      const valuesOf = (label: string) => series.flatMap(({ labels }) => labels[label] ?? []);
      expect(series, `${metric} in ${expr}`).not.toEqual([]);
      for (const label of named.flatMap(([, labels]) => labels!.split(", ")))
        expect(valuesOf(label), `${label} of ${metric}`).not.toEqual([]);
      for (const [, label, values] of matchers.matchAll(/(\w+)[=!]~?=?"([^"]*)"/g)) {
        expect(valuesOf(label!), `${label} of ${metric}`).not.toEqual([]);
        if (!values!.startsWith("$")) expect(valuesOf(label!)).toEqual(expect.arrayContaining(values!.split("|")));
      }
    }
  }
});
