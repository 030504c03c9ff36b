import { beforeAll, describe, expect, test } from "vitest";
import { readGroup, readTopic } from "../../db/queue/catalog.ts";
import { lockFresh, readReadyDetours } from "../../db/queue/claim.ts";
import { lockDeliveries, readDeliveries } from "../../db/queue/find-deliveries.ts";
import { readGroupHeads, readOldestDue } from "../../db/queue/group-heads.ts";
import { lockLease } from "../../db/queue/leases.ts";
import { readMessageIdsByKey, readMessages, releaseMessages } from "../../db/queue/messages.ts";
import { lockNextInOrder, lockOrderKeys, readMostBlockedKeys } from "../../db/queue/order-keys.ts";
import { readPublishKeys } from "../../db/queue/publish-keys.ts";
import { lockFronts, readNextSubqueues, readTopPriority } from "../../db/queue/subqueues.ts";
import { lockExpiredLeases, lockWoken, readNextTimers } from "../../db/queue/timers.ts";
import { writeMoves } from "../../db/queue/write-moves.ts";
import { readSurvey } from "../../db/retention/survey.ts";
import type { Transaction } from "../../db/session.ts";
import { sql } from "../../db/sql.ts";
import { sharedBroker, texts } from "./support.ts";

const ALL = { except: [] };

describe.each([
  ["nearly empty", 40],
  ["large", 3000],
])("on %s tables", (_, size) => {
  const mq = sharedBroker({ manualUpkeep: true });
  const at = { topicId: 0, groupId: 0, ids: [] as number[], now: 0, packedId: 0, fairId: 0, inRun: 0, doneId: 0 };
  const refs = (count: number) => at.ids.slice(0, count).map((messageId) => ({ groupId: at.groupId, messageId }));
  const lookAt = (groupId: number) => ({ groupId, fromId: 0, now: at.now });

  beforeAll(async () => {
    const topic = await mq.topicWith({ leaseMs: 3_600_000 });
    for (let left = size; left > 0; left -= 1000) {
      const count = Math.min(left, 1000);
      await mq.publish(topic, ...texts(count, { delayMs: 86_400_000 }));
      await mq.publish(topic, ...texts(count, { orderKey: "stuck" }));
      at.ids.push(
        ...(
          await mq.publish(
            topic,
            ...texts(count).map(({ data }) => ({ data, key: data, maxRetries: 1, dedupKey: `${left}-${data}` })),
          )
        ).map(Number),
      );
    }
    for (let lease = 0; lease < 20; lease++) await mq.pull(topic, "g", { max: 1 });
    at.ids.splice(0, 19);
    at.topicId = (await readTopic(mq.broker.db, topic))!.id;
    at.groupId = (await readGroup(mq.broker.db, at.topicId, "g"))!.id;
    const packed = await mq.topicWith();
    at.inRun = Number((await mq.publish(packed, ...texts(40)))[20]);
    for (let left = size - 40; left > 0; left -= 40) await mq.publish(packed, ...texts(40));
    at.packedId = (await readGroup(mq.broker.db, (await readTopic(mq.broker.db, packed))!.id, "g"))!.id;
    const fair = await mq.topicWith();
    for (let left = size; left > 0; left -= 1000) {
      await mq.publish(fair, ...texts(Math.min(left, 1000), { fairKey: "big" }));
      await mq.publish(fair, ...texts(Math.min(left, 1000)).map(({ data }) => ({ data, fairKey: `${left}-${data}` })));
    }
    at.fairId = (await readGroup(mq.broker.db, (await readTopic(mq.broker.db, fair))!.id, "g"))!.id;
    const done = await mq.topicWith();
    for (let left = size; left > 0; left -= 1000) {
      const ids = await mq.publish(done, ...texts(Math.min(left, 1000)));
      at.doneId ||= Number(ids[20]);
      await mq.ack(await mq.pull(done, "g", { max: 1000 }));
    }
    at.now = mq.broker.clock.now();
  });

  /** Runs `work` in a transaction that is rolled back. */
  async function tried<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return mq.broker.db.transaction(async (tx) => {
      const result = await work(tx);
      await tx.run(sql`ROLLBACK`);
      return result;
    });
  }

  const rowsRead = (work: (tx: Transaction) => Promise<unknown>) =>
    tried(async (tx) => {
      const total = async () =>
        (
          await tx.query<{ Value: string }>(sql`SHOW SESSION STATUS WHERE Variable_name IN
          ('Handler_read_key', 'Handler_read_next', 'Handler_read_prev', 'Handler_read_rnd_next')`)
        ).reduce((sum, row) => sum + Number(row.Value), 0);
      // Reading the counters moves them.
      const [first, second] = [await total(), await total()];
      await work(tx);
      return (await total()) - second - (second - first);
    });

  const remove = async (tx: Transaction, count: number) =>
    writeMoves(
      tx,
      (await lockFresh(tx, lookAt(at.groupId), count)).map((before) => ({ before, after: null })),
    );

  // Rows of temporary tables count too. MariaDB 11.8 lists the rows of a DELETE with a join in one, and reads it back.
  test.each<[string, number, (tx: Transaction) => Promise<unknown>]>([
    ["claiming fresh deliveries", 4, (tx) => lockFresh(tx, lookAt(at.groupId), 3)],
    ["claiming from runs", 7, (tx) => lockFresh(tx, lookAt(at.packedId), 100)],
    ["reading a delivery in a run", 30, (tx) => readDeliveries(tx, [{ groupId: at.packedId, messageId: at.inRun }])],
    ["locking a delivery in a run", 45, (tx) => lockDeliveries(tx, [{ groupId: at.packedId, messageId: at.inRun }])],
    ["claiming past delayed and blocked ones", 3, (tx) => readReadyDetours(tx, at.groupId, at.now, 100)],
    ["finding the top priority", 2, (tx) => readTopPriority(tx, at.fairId)],
    [
      "finding whose turn it is",
      6,
      (tx) => readNextSubqueues(tx, at.fairId, { upToPriority: 255, exceptKeys: ["big"], limit: 3 }),
    ],
    [
      "claiming from a long sub-queue",
      20,
      (tx) => lockFronts(tx, [{ groupId: at.fairId, priority: 0, fairKey: "big", count: 3 }]),
    ],
    [
      "claiming more from a long sub-queue",
      30,
      (tx) => lockFronts(tx, [{ groupId: at.fairId, priority: 0, fairKey: "big", count: 5 }]),
    ],
    ["removing a few claimed rows", 19, (tx) => remove(tx, 3)],
    ["removing a run of claimed rows", 17, (tx) => remove(tx, 8)],
    ["reading bodies", 4, (tx) => readMessages(tx, at.ids.slice(0, 3))],
    ["locking a lease", 2, (tx) => lockLease(tx, { groupId: at.groupId, id: "00000000000000" })],
    [
      "the timers",
      8,
      (tx) =>
        Promise.all([readNextTimers(tx), lockWoken(tx, at.now, 500, ALL), lockExpiredLeases(tx, at.now, 100, ALL)]),
    ],
    ["watching for other nodes' work", 16, (tx) => readGroupHeads(tx, [at.groupId, 0])],
    ["the oldest wait", 17, (tx) => readOldestDue(tx, [at.groupId, 0])],
    ["surveying ages for retention", 36, (tx) => readSurvey(tx, [at.topicId])],
    ["locking deliveries by id", 29, (tx) => lockDeliveries(tx, refs(2))],
    ["reading deliveries by id", 52, (tx) => readDeliveries(tx, refs(2))],
    ["locking an order key", 4, (tx) => lockOrderKeys(tx, [{ groupId: at.groupId, orderKey: "stuck" }])],
    ["finding a key's next head", 2, (tx) => lockNextInOrder(tx, { groupId: at.groupId, orderKey: "stuck" }, 30)],
    ["listing blocked keys", 3, (tx) => readMostBlockedKeys(tx, at.groupId, 10)],
    [
      "finding dedup keys",
      6,
      (tx) =>
        readPublishKeys(
          tx,
          ["a", "b"].map((key) => ({ topicId: at.topicId, kind: 1, key })),
        ),
    ],
    ["finding messages by key", 5, (tx) => readMessageIdsByKey(tx, at.topicId, "7", 0, 100)],
    ["the view, by id", 500, (tx) => tx.query(sql`SELECT state FROM deliveries WHERE id = ${at.doneId}`)],
    ["deleting messages", 45, (tx) => releaseMessages(tx, at.ids.slice(0, 2))],
  ])("%s reads at most %i rows", async (_name, most, work) => {
    // The first use of a table also reads its statistics.
    await tried(work);
    expect(await rowsRead(work)).toBeLessThanOrEqual(most);
  });

  test("a scan would be noticed", async () => {
    expect(await rowsRead((tx) => tx.query(sql`SELECT SUM(weight) FROM detours`))).toBeGreaterThan(size);
  });

  test.each([1, 3, 8])("removing %i claimed rows does not wait for the claim next to it", (count) =>
    tried(async (first) => {
      const claimed = await lockFresh(first, lookAt(at.groupId), count);
      await tried(async (second) => {
        expect(await lockFresh(second, lookAt(at.groupId), 100)).not.toEqual([]);
        writeMoves(
          first,
          claimed.map((before) => ({ before, after: null })),
        );
        await first.query(sql`SELECT 1`);
      });
    }),
  );
});
