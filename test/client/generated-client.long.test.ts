import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { TOKEN, testBroker } from "../support/broker.ts";
import { suiteFolder } from "../support/scratch-folder.ts";
import { start } from "./script.ts";

/** The last stable release that has the generator inside. Later ones download it when they run. */
const GENERATOR = "@openapitools/openapi-generator-cli@1.0.18-4.3.1";

const broker = await testBroker();
const folder = suiteFolder();
afterAll(() => broker.stop());

const PROGRAM = `
import sys
import openapi_client as mq
configuration = mq.Configuration(host=sys.argv[1])
configuration.access_token = sys.argv[2]
api = mq.DefaultApi(mq.ApiClient(configuration))
batch = mq.NewMessages([mq.NewMessage(data={"orderNo": "SO-1"}, key="SO-1", headers={"tenant": "a"})])
[published] = api.publish("orders", batch, idempotency_key="once").messages
[delivery] = api.pull("orders", "stock", pull=mq.Pull(max=10, wait_ms=5000)).deliveries
[result] = api.ack("orders", "stock", mq.Acks([mq.Ack(receipt=delivery.receipt, outcome="success")])).results
print(delivery.id == published.id, delivery.data, delivery.attempt, result.status)
print(api.get_group("orders", "stock").counts.succeeded, api.get_message(delivery.id).deliveries[0].state)
`;

test("a Python client from OpenAPI Generator publishes, pulls and acks", { timeout: 300_000 }, async () => {
  const works = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;
  const python = ["python3", "/usr/bin/python3"].find((path) =>
    works(path, "-c", "import urllib3, six, dateutil, certifi"),
  );
  if (!python || !works("java", "-version")) {
    throw new Error(
      "Install default-jre-headless, python3-urllib3, python3-six, python3-dateutil and python3-certifi.",
    );
  }
  writeFileSync(join(folder, "openapi.json"), (await broker.request("GET", "/openapi.json?version=3.0")).text);
  const command = ["openapi-generator", "generate", "-g", "python", "-i", "openapi.json", "-o", "."];
  // This release reads private fields of Java's collections, which Java 17 forbids unless it is told otherwise.
  const env = {
    JDK_JAVA_OPTIONS: "--add-opens java.base/java.util=ALL-UNNAMED --add-opens java.base/java.lang=ALL-UNNAMED",
  };
  const generated = await start("npx", ["--yes", "--package", GENERATOR, "--", ...command], env, { cwd: folder }).ended;
  expect(generated.code, generated.stderr).toBe(0);
  expect(await start(python, ["-c", PROGRAM, broker.url, TOKEN], {}, { cwd: folder }).ended).toEqual({
    code: 0,
    stdout: 'True {"orderNo": "SO-1"} 1 ok\n1 succeeded\n',
    stderr: "",
  });
});
