import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "../support/process.ts";
import { suiteFolder } from "../support/scratch-folder.ts";

const scratch = suiteFolder();
const app = join(scratch, "app");

const run = (cwd: string, program: string, ...args: string[]) =>
  promisify(execFile)(program, args, { cwd }).then(
    ({ stdout }) => stdout,
    (error) => Promise.reject(new Error(error.message + error.stdout)),
  );

beforeAll(async () => {
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), "{}");
  const tarball = (await run(scratch, process.execPath, join(ROOT, "client/build.mjs"), "built", "--pack")).trim();
  await run(app, "npm", "install", "--offline", "--no-audit", join(scratch, tarball));
});

test("glassmq-client installs with nothing beside it", () => {
  expect(readdirSync(join(app, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["glassmq-client"]);
});

test("every link in its docs leads to a file that it has, and its examples import it", () => {
  const installed = join(app, "node_modules/glassmq-client");
  const pages = (readdirSync(installed, { recursive: true }) as string[]).filter((name) => name.endsWith(".md"));
  const links = pages.flatMap((page) =>
    [...readFileSync(join(installed, page), "utf8").matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, to]) =>
      join(page, "..", to!),
    ),
  );
  expect(links).toContain("examples/outbox");
  expect(links.filter((link) => !existsSync(join(installed, link)))).toEqual([]);
  expect(readFileSync(join(installed, "examples/outbox/main.ts"), "utf8")).toContain('from "glassmq-client"');
});

test("the in-memory broker and its libraries are loaded only when they are used", async () => {
  const program = `
    const { InMemoryQueue } = require("glassmq-client");
    const loaded = () => Object.keys(require.cache).length;
    console.log(loaded(), new InMemoryQueue() && loaded());`;
  expect(await run(app, process.execPath, "-e", program)).toBe("1 2\n");
});

test("it can be imported and required, even both at once", async () => {
  const program = `
    const required = require("glassmq-client");
    import("glassmq-client").then(async ({ InMemoryQueue }) => {
      const mq = new InMemoryQueue();
      await mq.subscribe({ topic: "orders", group: "stock" }, () => required.dead("no such SKU"));
      await mq.publish("orders", { data: 1 });
      await mq.drain();
      console.log(mq.deadLetters("orders", "stock")[0].error);
      await mq.close();
    });`;
  expect(await run(app, process.execPath, "-e", program)).toBe("no such SKU\n");
});

test("its types check from ESM and from CommonJS, with no other package", async () => {
  const program = `
    import { GlassMQ, InMemoryQueue, idempotent, type Handler, type Publisher, type Subscriber } from "glassmq-client";
    const queues: (Publisher & Subscriber)[] = [new GlassMQ(), new InMemoryQueue()];
    queues[0]?.subscribe<{ total: number }>({ topic: "orders", group: "stock" }, ({ data }) => data.total.toFixed());
    idempotent({ database: new InMemoryQueue().database() }, (_, tx) => tx.query("SELECT 1"));
    new GlassMQ().subscribe({ topic: "orders", group: "stock" }, (_, { progress }) => progress(1));
    declare const handler: Handler, delivery: never, signal: AbortSignal, log: never;
    handler(delivery, { signal, log });
    const counts = { succeeded: 0, failed: 0, dead: 0, forwarded: 0, duplicates: 0 };
    const own: Subscriber["subscribe"] = async ({ group }, run) => {
      run(delivery, { signal, log });
      return { group, counts, stop: async () => {} };
    };
    // @ts-expect-error
    queues[0]?.publish("orders", { data: 1, delayMs: "soon" });`;
  for (const file of ["app.mts", "app.cts"]) writeFileSync(join(app, file), program);
  const flags = ["--noEmit", "--strict", "--module", "node16", "--types", "node"];
  const tsc = [join(ROOT, "node_modules/@typescript/native/bin/tsc"), "--typeRoots", join(ROOT, "node_modules/@types")];
  expect(await run(app, process.execPath, ...tsc, ...flags, "app.mts", "app.cts")).toBe("");
});
