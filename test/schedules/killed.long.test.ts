import { expect, onTestFinished, test } from "vitest";
import { eventually, httpApi, testDatabase } from "../support/broker.ts";
import { startBrokerProcess } from "../support/process.ts";

test("every tick is published exactly once while nodes are killed", { timeout: 180_000 }, async () => {
  const database = await testDatabase();
  const start = () => startBrokerProcess({ databaseUrl: database.url });
  const nodes = [await start(), await start()];
  onTestFinished(async () => {
    await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
    await database.drop();
  });
  const api = () => httpApi(nodes[0]!.url);
  const names = Array.from({ length: 30 }, (_, index) => `s${index}`);
  await api().putGroup("ticks", "check");
  for (const name of names) {
    await api().put(`/topics/ticks/schedules/${name}`, {
      cron: "* * * * * *",
      catchUp: "all",
      message: { data: name },
    });
  }
  for (let kill = 0; kill < 5; kill++) {
    // The first messages of a second show that the nodes are in the middle of its ticks.
    await api().pull("ticks", "pace", { autoAck: true, create: { from: "latest" } });
    await api().pull("ticks", "pace", { autoAck: true, waitMs: 10_000 });
    await nodes.shift()!.stop("SIGKILL");
    nodes.push(await start());
  }
  const seen = new Map(names.map((name) => [name, [] as number[]]));
  const end = Date.now();
  await eventually(async () => {
    for (const { data, headers } of await api().pull("ticks", "check", { autoAck: true })) {
      seen.get(data)!.push(Date.parse(headers["glassmq-scheduled-at"]));
    }
    return [...seen.values()].every((ticks) => ticks.at(-1)! > end);
  });
  for (const ticks of seen.values()) expect(ticks).toEqual(ticks.map((_, index) => ticks[0]! + index * 1000));
});
