import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { CAN_KEEP_COMPILED_CODE } from "../../server/keep-compiled.ts";
import { eventually, httpApi, testDatabase } from "../support/broker.ts";
import { type BrokerProcess, startBrokerProcess } from "../support/process.ts";
import { publishMany } from "../support/traffic.ts";

const RESTORES_DEFAULT =
  'data:text/javascript,import v8 from "node:v8";' +
  'setInterval(()=>v8.setFlagsFromString("--memory-reducer-gc-count=2"),1000).unref()';

async function brokerAfterBurst(nodeArgs: string[]) {
  const database = await testDatabase();
  const broker = await startBrokerProcess({ databaseUrl: database.url, nodeArgs: ["--trace-gc", ...nodeArgs] });
  onTestFinished(async () => {
    await broker.stop();
    await database.drop();
  });
  await publishMany(httpApi(broker.url), "burst", 30_000);
  return broker;
}

const hasShrunk = (broker: BrokerProcess) => broker.stdout().includes("Mark-Compact (reduce)");

test.runIf(CAN_KEEP_COMPILED_CODE)(
  "an idle node does not shrink its heap, as one with V8's default does",
  { timeout: 300_000 },
  async () => {
    const ours = await brokerAfterBurst([]);
    const control = await brokerAfterBurst(["--import", RESTORES_DEFAULT]);
    await eventually(() => hasShrunk(control), 180_000);
    await sleep(20_000);
    await ours.stop();
    expect(ours.stdout()).toContain("Scavenge");
    expect(hasShrunk(ours)).toBe(false);
  },
);
