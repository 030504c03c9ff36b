import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { cacheFolder, canUnpackPackages, unpackPackages } from "../../server/debian-packages.ts";
import { findProgram } from "../../server/programs.ts";
import { eventually, httpApi, TOKEN, testBroker } from "../support/broker.ts";
import { freePort } from "../support/free-port.ts";
import { startBrokerProcess } from "../support/process.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { monitoringFile, panelQueries, ruleQueries, scrapeText, work } from "./support.ts";

async function provide(program: string) {
  const root = cacheFolder("prometheus");
  if (!findProgram([program]) && !existsSync(root) && canUnpackPackages()) await unpackPackages(["prometheus"], root);
  const found = findProgram([program]) ?? findProgram([program], [path.join(root, "usr/bin")]);
  if (!found) throw new Error(`This test needs ${program}. Install Prometheus, and put it on PATH.`);
  return found;
}

const [promtoolPath, prometheusPath] = [await provide("promtool"), await provide("prometheus")];
const t = await testBroker();
afterAll(t.stop);

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr } = spawnSync(promtoolPath, args, { input, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

test("promtool accepts the rules, and each fires when it should", () => {
  for (const args of [
    ["check", "rules", monitoringFile("alerts.yml")],
    ["test", "rules", monitoringFile("alerts.test.yml")],
  ]) {
    const { status, output } = promtool(args);
    expect(status, output).toBe(0);
  }
});

test("promtool finds no fault in GlassMQ's own metrics", async () => {
  const topic = "billing:eu.订单";
  await t.putGroup(topic, "stock");
  await work(t, topic);
  const { output } = promtool(["check", "metrics"], await scrapeText(t.url));
  // prom-client names these three gauges as if they were counters.
  expect(output.replace(/^nodejs_active_(handles|requests|resources)_total non-counter .*\n/gm, "")).toBe("");
});

test("Prometheus gets the right total from two nodes across a restart, and answers every query", {
  timeout: 120_000,
}, async () => {
  const topic = "orders";
  await t.putGroup(topic, "stock");
  let node = await startBrokerProcess({ databaseUrl: t.databaseUrl });
  onTestFinished(async () => void (await node.stop()));

  const folder = scratchFolder();
  const targets = [t.url, node.url].map((url) => new URL(url).host);
  const job = { job_name: "glassmq", authorization: { credentials: TOKEN }, static_configs: [{ targets }] };
  writeFileSync(
    path.join(folder, "prometheus.yml"),
    stringify({ global: { scrape_interval: "1s" }, scrape_configs: [job] }),
  );
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${address}`];
  const prometheus = spawn(prometheusPath, flags, { cwd: folder, stdio: "ignore" });
  onTestFinished(async () => {
    prometheus.kill();
    await once(prometheus, "close");
  });
  const query = async (expr: string): Promise<any[]> => {
    const answer: any = await (await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expr)}`)).json();
    expect(answer.error, expr).toBeUndefined();
    return answer.data.result;
  };
  const numberOf = async (expr: string) => Number((await query(expr))[0]?.value[1]);
  const published = `glassmq_messages_published_total{topic="${topic}"}`;
  const untilScraped = (sum: number) =>
    eventually(async () => (await numberOf(`sum(${published}) * (count(${published}) == bool 2)`)) === sum, 40_000);

  await eventually(async () => (await numberOf(`count(${published})`)) === 2, 40_000);
  for (const api of [t, httpApi(node.url), httpApi(node.url)]) await work(api, topic);
  await untilScraped(15);
  await node.stop("SIGKILL");
  node = await startBrokerProcess({ databaseUrl: t.databaseUrl, port: node.port });
  for (const api of [t, httpApi(node.url)]) await work(api, topic);
  await eventually(async () => (await numberOf(`sum(resets(${published}[1h]))`)) === 1);
  await untilScraped(15);
  // `increase` adds up the same steps, but then extrapolates by a share that depends on when it is asked.
  const steps = (await query(`${published}[1h]`)).flatMap(({ values }) => {
    const counts: number[] = values.map(([, count]: string[]) => Number(count));
    return counts.slice(1).map((count, index) => (count < counts[index] ? count : count - counts[index]));
  });
  expect(steps.reduce((sum, step) => sum + step, 0)).toBe(25);
  expect(await numberOf(`sum(increase(${published}[1h]))`)).toBeGreaterThanOrEqual(25);

  for (const { expr } of ruleQueries) await query(expr);
  for (const { expr } of panelQueries) {
    const filled = expr
      .replaceAll("$job", "glassmq")
      .replace(/\$topic|\$group/g, ".*")
      .replaceAll("$__rate_interval", "1m");
    const hasData = (await query(filled)).length > 0;
    expect(hasData, expr).toBe(!expr.includes("dropped"));
  }
});
