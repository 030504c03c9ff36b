import { expect, onTestFinished, test } from "vitest";
import { recountGroup } from "../../broker/engine/recount.ts";
import { seededRandom } from "../../chaos/random.ts";
import { readGroups } from "../../db/queue/catalog.ts";
import { sql } from "../../db/sql.ts";
import { testBroker, topicPath } from "../support/broker.ts";

const SEED = Number(process.env.GLASSMQ_MODEL_SEED ?? 1);
const BATCHES = Number(process.env.GLASSMQ_MODEL_RUNS ?? 20);
const GROUPS = { plain: {}, capped: { maxInFlightPerFairKey: 2, maxInFlight: 12 } };
const TOPICS = ["left", "right"];

// The order in which racing calls land cannot be modelled, so this holds their answers to what any order must satisfy.
test("racing publishers, consumers and cancels on two nodes keep every rule", {
  timeout: 60_000 + BATCHES * 2000,
}, async () => {
  const first = await testBroker();
  onTestFinished(() => first.stop());
  const nodes = [first, await first.addNode()];
  const below = seededRandom(SEED, "calls");
  const anyNode = () => nodes[below(2)]!;
  for (const topic of TOPICS)
    for (const [group, settings] of Object.entries(GROUPS))
      await first.putGroup(topic, group, { ...settings, leaseMs: 600_000, maxRetries: 1000, retryDelayMs: 0 });

  const broken: string[] = [];
  const stored = new Set<string>();
  const firstOfDedupKey = new Map<string, string>();
  const held = new Map<string, any>();
  const finished = new Set<string>();
  const lastOfOrderKey = new Map<string, number>();
  let cancelled = 0;
  let publishing = true;

  async function publish(publisher: number) {
    for (let batch = 0; batch < BATCHES; batch++) {
      const topic = TOPICS[below(2)]!;
      const extras = () => [
        {},
        { orderKey: `own-${publisher}` },
        { orderKey: "shared" },
        { fairKey: `f${below(3)}`, priority: below(2) },
        { dedupKey: `d${below(8)}` },
        { delayMs: 5 },
      ];
      const kind = below(9);
      const messages = Array.from({ length: 1 + below(8) }, () => ({
        data: "x",
        key: `k${below(20)}`,
        ...extras()[kind < 6 ? below(6) : 0],
      }));
      const answer = await anyNode().post(`${topicPath(topic)}/messages`, { messages });
      for (const [index, { id, duplicate }] of answer.messages.entries()) {
        if (!duplicate) stored.add(id);
        const { dedupKey } = messages[index] as any;
        if (dedupKey && (firstOfDedupKey.get(topic + dedupKey) ?? id) !== id)
          broken.push(`${dedupKey} was stored twice`);
        if (dedupKey) firstOfDedupKey.set(topic + dedupKey, id);
      }
      if (below(4) > 0) continue;
      const counts = await anyNode().post(`${topicPath(topic)}/cancel`, { key: `k${below(20)}` });
      cancelled += counts.cancelled;
    }
  }

  function take(delivery: any) {
    const { id, topic, group, orderKey, fairKey } = delivery;
    const name = `${group} ${id}`;
    const beside = [...held.values()].filter((other) => other.topic === topic && other.group === group);
    if (held.has(name) || finished.has(name)) broken.push(`${name} was handed out twice`);
    if (orderKey && beside.some((other) => other.orderKey === orderKey))
      broken.push(`${name} ran beside its order key`);
    if (orderKey?.startsWith("own") && Number(id) < (lastOfOrderKey.get(topic + group + orderKey) ?? 0))
      broken.push(`${name} was overtaken`);
    if (
      group === "capped" &&
      (beside.length >= 12 || (fairKey && beside.filter((other) => other.fairKey === fairKey).length >= 2))
    )
      broken.push(`${name} is over a cap`);
    if (orderKey) lastOfOrderKey.set(topic + group + orderKey, Number(id));
    held.set(name, delivery);
  }

  async function consume(topic: string, group: string) {
    for (let idle = 0; (publishing || finished.size + cancelled < stored.size * 2) && idle < 200; ) {
      const deliveries = await anyNode().pull(topic, group, { max: 1 + below(6), waitMs: below(2) * 100 || 20 });
      idle = deliveries.length > 0 || publishing ? 0 : idle + 1;
      deliveries.forEach(take);
      if (below(2)) await anyNode().counts(topic, group);
      const outcome = ["retry", "release"][below(10)] ?? "success";
      for (const { id } of deliveries) {
        held.delete(`${group} ${id}`);
        if (outcome === "success") finished.add(`${group} ${id}`);
      }
      const halves = [deliveries.slice(0, 1), deliveries.slice(1)];
      if ((await Promise.all(halves.map((some) => anyNode().ack(some, outcome)))).flat().includes("stale"))
        broken.push("an ack was stale");
    }
  }

  const consumers = TOPICS.flatMap((topic) =>
    Object.keys(GROUPS).flatMap((group) => [consume(topic, group), consume(topic, group)]),
  );
  const publishers = Promise.all([0, 1, 2, 3].map(publish)).finally(() => (publishing = false));
  await Promise.all([publishers, ...consumers]);

  expect(broken).toEqual([]);
  expect(finished.size + cancelled).toBe(stored.size * 2);
  const { db, clock } = first.broker;
  const recounts = await Promise.all((await readGroups(db)).map(({ id }) => recountGroup(db, id, false, clock.now())));
  expect(recounts.filter(({ agrees }) => !agrees)).toEqual([]);
  expect(recounts.reduce((sum, { actual }) => sum + actual.succeeded, 0)).toBe(finished.size);
  expect(
    await db.query(
      sql`SELECT group_id FROM order_keys UNION ALL SELECT group_id FROM subqueues UNION ALL SELECT group_id FROM leases`,
    ),
  ).toEqual([]);
});
