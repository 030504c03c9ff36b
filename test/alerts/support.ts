import pino from "pino";
import { testBroker, unique } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";

/** A broker whose time and upkeep move only when the test says, and whose log is kept. */
export async function alertingBroker() {
  const logged: string[] = [];
  const log = pino({ level: "debug" }, { write: (line) => void logged.push(line) });
  const t = await testBroker({
    clock: new StoppedClock(),
    manualUpkeep: true,
    log,
    publicUrl: "https://mq.example.com",
  });
  return {
    ...t,
    logged,
    /** Lets time pass, checks the rules and sends what is due. */
    async tick(ms = 10_000) {
      t.broker.clock.advance(ms);
      await t.broker.upkeep.run("ledger", "charts");
      await t.broker.upkeep.run("alert-rules", "alert-notices");
    },
    /** Makes one dead letter in a new group. */
    async kill(error = "TypeError: sku is undefined", topic = unique(), group = "stock") {
      await t.putGroup(topic, group, { from: "latest" });
      await t.publish(topic, { data: "private body", onlyGroups: [group] });
      await t.ack(await t.pull(topic, group), "dead", { error });
      return topic;
    },
    /** Leaves no topic, channel, narrow rule or open incident. */
    async reset() {
      for (const { name } of (await t.get("/topics")).topics)
        await t.delete(`/topics/${encodeURIComponent(name)}?force=true`);
      for (const { id, topic } of (await t.get("/alerts/rules")).rules)
        if (topic) await t.delete(`/alerts/rules/${id}`);
      for (const { name } of (await t.get("/alerts/channels")).channels) await t.delete(`/alerts/channels/${name}`);
      await t.advance(10_000, "alert-rules");
    },
  };
}

export type AlertingBroker = Awaited<ReturnType<typeof alertingBroker>>;
