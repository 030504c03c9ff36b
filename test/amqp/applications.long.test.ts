import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { unique } from "../support/broker.ts";
import { ROOT } from "../support/process.ts";
import type { Server } from "./judge/run.ts";
import { startRabbitMq } from "./rabbitmq.ts";
import { amqpBroker } from "./support.ts";

const APPS = path.join(ROOT, "test/amqp/apps");
const PYTHON = process.env.GLASSMQ_TEST_PYTHON ?? "/usr/bin/python3";
const JAVA = [
  "java",
  "-cp",
  ["amqp-client", "slf4j-api", "slf4j-nop"].map((jar) => `/usr/share/java/${jar}.jar`).join(":"),
];
const JAVA_PACKAGES = "default-jdk-headless librabbitmq-client-java";

/** Each with its Debian packages, its command, and what it prints. */
const PROGRAMS: Record<string, [string, string[], string[]]> = {
  NestJS: ["nodejs", [process.execPath, "nest.mjs"], ["sums true", "each 1,2,3", "error no numbers", "event 7"]],
  pika: [
    "python3-pika",
    [PYTHON, "pika_app.py"],
    ["round trip True 400000", "returned NO_ROUTE", "alive True", "left 0", "refused 404"],
  ],
  Celery: [
    "python3-celery",
    [PYTHON, "celery_app.py"],
    [
      "add 5",
      "group [0, 2, 4, 6]",
      "retries 2",
      "failure ValueError('no stock')",
      "ping [{'first@test': {'ok': 'pong'}}]",
      "overtook countdowns True",
      "countdowns [0, 1, 2, 3, 4] True",
      "redelivered after a kill True",
    ],
  ],
  "the Java client": [
    JAVA_PACKAGES,
    [...JAVA, "JavaApp.java"],
    ["deaths 3 Long", "headers true", "cancelled true", "refused 404 50 10"],
  ],
  "the Go client": [
    "golang-go golang-github-rabbitmq-amqp091-go-dev",
    ["go", "run", "go_app.go"],
    ["confirmed 2000 in order 2000", "left 0"],
  ],
  Bunny: [
    "ruby-bunny",
    ["ruby", "bunny_app.rb"],
    ["confirmed true", "deaths expired 2, rejected 2", "exists true false"],
  ],
  "Symfony Messenger": [
    "php-cli php-amqp php-symfony-amqp-messenger",
    ["php", "symfony_app.php"],
    ["handled now", "handled later", "left 0"],
  ],
  "AnyEvent::RabbitMQ": ["libanyevent-rabbitmq-perl", ["perl", "perl_app.pl"], ["got order for a"]],
};

const EXAMPLES: Record<string, [string, string[], string]> = {
  Python: ["python3-pika", [PYTHON, "examples/amqp/worker.py"], "Shipping order 1001"],
  Java: [JAVA_PACKAGES, [...JAVA, "examples/amqp/Worker.java"], "Billing order 1002"],
};

beforeAll(() => {
  if (existsSync(path.join(APPS, "node_modules/.package-lock.json"))) return;
  execFileSync("npm", ["install", "--no-package-lock", "--no-audit", "--no-fund"], { cwd: APPS });
}, 180_000);

describe.each([
  ["RabbitMQ", startRabbitMq],
  ["GlassMQ", amqpBroker],
])("on %s", (_name, start) => {
  let server: Server & { stop(): Promise<void> };
  beforeAll(async () => {
    server = await start();
  }, 180_000);
  afterAll(() => server?.stop());

  async function environment() {
    const virtualHost = unique("app");
    await server.createVirtualHost?.(virtualHost);
    const AMQP_URL = `amqp://${server.username}:${server.password}@127.0.0.1:${server.port}/${virtualHost}`;
    return { ...process.env, AMQP_URL, GO111MODULE: "off", GOPATH: "/usr/share/gocode" };
  }

  test.each(Object.entries(PROGRAMS))(
    "%s runs unchanged",
    { timeout: 180_000 },
    async (_program, [packages, [command, ...args], lines]) => {
      const options = { cwd: APPS, env: await environment(), timeout: 170_000 };
      const { stdout } = await promisify(execFile)(command!, args, options).catch((error) => {
        throw new Error(`It needs Debian's ${packages}.\n${error.stdout}${error.message}`);
      });
      expect(stdout.trimEnd().split("\n")).toEqual(lines);
    },
  );

  test.each(Object.entries(EXAMPLES))(
    "the %s example handles its order",
    async (_language, [packages, [command, ...args], line]) => {
      const child = spawn(command!, args, {
        cwd: ROOT,
        env: await environment(),
        stdio: ["ignore", "pipe", "inherit"],
      });
      const [output] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "exit")]).finally(
        () => child.kill(),
      );
      expect(String(output), `It needs Debian's ${packages}.`).toBe(line);
    },
  );
});
