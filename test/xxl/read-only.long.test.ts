import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { administer, CREATE_ACCOUNT } from "../../chaos/replication.ts";
import { eventually, httpApi, TOKEN, unique } from "../support/broker.ts";
import { startBrokerProcess } from "../support/process.ts";
import { startScratchDatabase } from "../support/scratch-database.ts";

const database = await startScratchDatabase();
await administer(database, `CREATE DATABASE glassmq; ${CREATE_ACCOUNT}`);
const node = await startBrokerProcess({ databaseUrl: `mysql://glassmq:chaos@127.0.0.1:${database.port}/glassmq` });
const api = httpApi(node.url, TOKEN);
afterAll(async () => {
  await node.stop();
  await database.remove();
});

/** As the client does it: three tries with no pause, of 3 s each. */
async function send(name: string, token: string, body: object) {
  for (let tries = 0; tries < 3; tries++) {
    const answer = await fetch(`${node.url}/openapi/${name}`, {
      method: "POST",
      headers: { "XXL-MQ-ACCESS-TOKEN": token },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(3000),
    }).then(
      (response) => response.json() as any,
      () => null,
    );
    if (answer?.code === 200) return answer;
  }
}

test.each([2000, 6000])("while the database is read-only for %i ms, no produce and no result is lost", async (ms) => {
  const topic = unique();
  const { token } = await api.post("/tokens", { name: unique(), scopes: ["publish", "consume"] });
  const self = { appname: "stock", instanceUuid: unique(), topicList: [topic] };
  await send("produce", token, { messageList: [{ topic, data: "running" }] });
  const [running] = (await send("pullAndLock", token, self)).data;

  await administer(database, "SET GLOBAL read_only = ON");
  await eventually(async () => (await api.request("POST", `/topics/${topic}/messages`, { data: "" })).status === 503);
  const result = { ...running, status: 2, consumeInstanceUuid: self.instanceUuid };
  const calls = [send("consume", token, { messageList: [result] })];
  const sent = Array.from({ length: 100 }, (_, index) => String(index));
  for (const [index, data] of sent.entries()) {
    calls.push(sleep((index * ms) / 100).then(() => send("produce", token, { messageList: [{ topic, data }] })));
  }
  await sleep(ms);
  await administer(database, "SET GLOBAL read_only = OFF");

  expect((await Promise.all(calls)).filter((answer) => !answer)).toEqual([]);
  expect((await api.pull(topic, "stock")).map(({ data }) => data).sort()).toEqual(sent.sort());
  expect((await api.counts(topic, "stock")).succeeded).toBe(1);
});
