import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import mysql from "mysql2/promise";
import pino from "pino";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createApi } from "../../api/api.ts";
import { createConsoleHost } from "../../api/console-host.ts";
import { type Broker, startBroker } from "../../broker/broker.ts";
import { Clock } from "../../broker/ground/clock.ts";
import { HOUR_MS } from "../../contract/limits.ts";
import { MIGRATIONS } from "../../db/migrations/index.ts";
import type { Step } from "../../db/migrations/migration.ts";
import { drain } from "../../server/drain.ts";
import { httpApi, TOKEN, testDatabase } from "../support/broker.ts";
import { FIXTURES, type Fixture } from "./fixture.ts";

const RELEASED = "0007-runs.json";
const names = readdirSync(FIXTURES);

test("the released schema and the present one have a stored database; `npm run schema-fixture` writes one", () => {
  expect(names).toEqual(expect.arrayContaining([RELEASED, `${MIGRATIONS.at(-1)!.name}.json`]));
});

describe.each(names)("a database written at %s", (name) => {
  const fixture: Fixture = JSON.parse(readFileSync(path.join(FIXTURES, name), "utf8"));
  let broker: Broker;
  let api: ReturnType<typeof httpApi>;
  const undo: (() => Promise<unknown>)[] = [];

  beforeAll(async () => {
    const database = await testDatabase();
    undo.push(database.drop);
    const connection = await mysql.createConnection(database.url);
    const record = "CREATE TABLE glassmq_migrations (name VARCHAR(64) PRIMARY KEY)";
    const apply = async (step: Step) => {
      const [done] = typeof step === "string" ? [[]] : await connection.query(step.unless);
      if ((done as unknown[]).length === 0) await connection.query(typeof step === "string" ? step : step.run);
    };
    for (const step of [record, ...fixture.migrations.flatMap(({ steps }) => steps), ...fixture.inserts])
      await apply(step);
    // As if a node had been killed before it recorded them, so that each step of the later migrations runs twice.
    if (name === RELEASED)
      for (const { steps } of MIGRATIONS.slice(fixture.migrations.length)) for (const step of steps) await apply(step);
    await connection.end();

    // Back at the time of writing, or all of it would have aged away.
    const clock = new Clock();
    clock.advance(fixture.writtenAt - Date.now());
    const settings = { poolSize: 4, autoCreate: false, maxBodyBytes: 1 << 20, publicUrl: "http://127.0.0.1:8080" };
    const log = pino({ level: "warn" });
    broker = await startBroker({
      ...settings,
      databaseUrl: database.url,
      token: TOKEN,
      log,
      clock,
      manualUpkeep: true,
    });
    undo.push(() => broker.stop());
    const app = createApi(broker);
    api = httpApi(await app.listen({ host: "127.0.0.1", port: 0 }));
    undo.push(() => drain(app));
  });

  afterAll(async () => {
    for (const step of undo.reverse()) await step();
  });

  test("was made by migrations that nobody has edited since", () => {
    expect(MIGRATIONS.slice(0, fixture.migrations.length)).toEqual(fixture.migrations);
  });

  test("gives every answer that it gave then", async () => {
    for (const [target, answer] of Object.entries(fixture.answers)) {
      expect(await api.get(target), target).toMatchObject(answer);
    }
  });

  test("honours the passwords, tokens, receipts and keys that were given out", async () => {
    expect(await createConsoleHost(broker).signIn("viewer", fixture.password, "127.0.0.1")).toMatchObject({ ok: true });
    const repeat = await httpApi(api.url, fixture.token).post("/topics/orders/messages", {
      data: "x",
      dedupKey: "once",
    });
    expect(repeat.messages[0].duplicate).toBe(true);
    expect(await api.ack([{ topic: "orders", group: "stock", receipt: fixture.receipt }])).toEqual(["ok"]);
  });

  test("delivers what was waiting, in order and on time, and numbers new messages after the old", async () => {
    const drain = async () => {
      const deliveries = await api.pull("orders", "stock");
      await api.ack(deliveries);
      return deliveries.map(({ data }) => data).sort();
    };
    expect(await drain()).toEqual(["head", "pending"]);
    expect(await drain()).toEqual(["follower"]);
    broker.clock.advance(2 * HOUR_MS);
    await broker.upkeep.run("timers");
    expect(await drain()).toEqual(["retrying", "scheduled"]);

    const [published] = (await api.post("/topics/events/messages", { data: "next" })).messages;
    expect(published.offset).toBe("2");
    expect(Number(published.id)).toBeGreaterThan(Number(fixture.lastId));
  });
});
