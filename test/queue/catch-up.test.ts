import { expect, test, vi } from "vitest";
import * as catalog from "../../db/queue/catalog.ts";
import { sql } from "../../db/sql.ts";
import { unique } from "../support/broker.ts";
import { bodies, sharedBroker, texts } from "./support.ts";

const mq = sharedBroker({ manualUpkeep: true });

test("the pull that creates a group gets its backlog, also if another transaction has the group locked at first", async () => {
  const topic = unique();
  await mq.publish(topic, ...texts(2));
  const { tryLockGroup } = catalog;
  const spy = vi.spyOn(catalog, "tryLockGroup").mockImplementationOnce((tx, id) =>
    mq.broker.db.transaction(async (other) => {
      await other.query(sql`SELECT 1 FROM topic_groups WHERE id = ${id} FOR UPDATE`);
      return tryLockGroup(tx, id);
    }),
  );
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["0", "1"]);
  expect(spy).toHaveBeenCalledTimes(2);
});
