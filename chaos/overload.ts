import { mkdtemp, readFile, rm } from "node:fs/promises";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../contract/limits.ts";
import { runProgram } from "../server/programs.ts";
import { type BrokerProcess, startBrokerProcess, TOKEN } from "../test/support/process.ts";
import { type Reply, request } from "./request.ts";

export interface OverloadPlan {
  seconds: number;
  /** Whether the console is built, and is to be asked for a page as well as for its data. */
  console: boolean;
}

export interface OverloadReport {
  /** Messages a second. */
  capacity: number;
  offered: number;
  /** For each kind of client, how often it got each status. 0 stands for no answer. */
  answers: Record<string, Record<number, number>>;
  slowestConsoleMs: number;
  peakMemoryMb: number;
  /** Of the flood's messages. */
  confirmed: number;
  stored: number;
}

const BATCH = 100;
const LONG_POLLS = 2000;
const SLOW_CLIENTS = 200;
const TIMEOUT_MS = 60_000;

function batchOf(count: number, bytes: number): Buffer {
  return Buffer.from(JSON.stringify({ messages: Array(count).fill({ data: "x".repeat(bytes) }) }));
}

/** Measures what one node can take, then offers ten times that beside idle, slow, huge and oversized requests. */
export async function runOverload(plan: OverloadPlan): Promise<OverloadReport> {
  const dataDir = await mkdtemp(path.join(os.tmpdir(), "glassmq-overload-"));
  const node = await startBrokerProcess({ console: plan.console, args: ["--data-dir", dataDir] });
  try {
    return await overload(node, plan);
  } finally {
    await node.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
}

async function overload(node: BrokerProcess, plan: OverloadPlan): Promise<OverloadReport> {
  const topics = `${node.url}/api/v1/topics`;
  const post = (target: string, body: string | Buffer): Promise<Reply> =>
    request(`${topics}/${target}`, { body, timeoutMs: TIMEOUT_MS });
  for (const topic of ["measure", "flood", "huge", "idle"]) await post(`${topic}/groups/g/pull`, "{}");
  const batch = batchOf(BATCH, 256);
  const accepted = await repeat(8, plan.seconds / 4, () => post("measure/messages", batch));
  const capacity = Math.round((accepted.filter(({ status }) => status === 201).length * BATCH * 4) / plan.seconds);

  const hugeBatch = batchOf(15, LIMITS.bodyBytes);
  const oversized = batchOf(17, LIMITS.bodyBytes);
  const waitMs = Math.min(plan.seconds * 1000, LIMITS.waitMs);
  let slowestConsoleMs = 0;
  const visitConsole = async (url: string): Promise<Reply> => {
    const started = performance.now();
    const reply = await request(url, { timeoutMs: TIMEOUT_MS });
    slowestConsoleMs = Math.max(slowestConsoleMs, Math.round(performance.now() - started));
    return reply;
  };
  const pages = [`${node.url}/api/v1/overview`, ...(plan.console ? [`${node.url}/sign-in`] : [])];
  for (const url of pages) await request(url, { timeoutMs: TIMEOUT_MS });

  // The polls are to be idle when the flood begins, so their connections are made first.
  await Promise.all(Array.from({ length: LONG_POLLS }, () => post("idle/groups/g/pull", '{"waitMs":500}')));
  const slowClients = Array.from({ length: SLOW_CLIENTS }, () => crawl(node.port));
  const clients = {
    "long polls": repeat(LONG_POLLS, plan.seconds, () => post("idle/groups/g/pull", JSON.stringify({ waitMs }))),
    flood: atRate((capacity * 10) / BATCH, plan.seconds, () => post("flood/messages", batch)),
    "15 MiB publishes": repeat(6, plan.seconds, () => post("huge/messages", hugeBatch), 500),
    "15 MiB pulls": repeat(6, plan.seconds, () => post("huge/groups/g/pull", '{"max":100,"leaseMs":100}'), 500),
    "17 MiB publishes": repeat(2, plan.seconds, () => post("huge/messages", oversized), 500),
    console: Promise.all(pages.map((url) => repeat(1, plan.seconds, () => visitConsole(url), 250))).then((all) =>
      all.flat(),
    ),
  };
  const answers: OverloadReport["answers"] = {};
  for (const [kind, replies] of Object.entries(clients)) answers[kind] = countByStatus(await replies);
  for (const socket of slowClients) socket.destroy();

  const { counts } = JSON.parse((await request(`${topics}/flood/groups/g`, { timeoutMs: TIMEOUT_MS })).text);
  return {
    capacity,
    offered: Math.round(((await clients.flood).length * BATCH) / plan.seconds),
    answers,
    slowestConsoleMs,
    peakMemoryMb: await peakMemoryMb(node.pid),
    confirmed: (answers.flood?.[201] ?? 0) * BATCH,
    stored: counts.pending,
  };
}

/** Workers that each wait for an answer before they ask again. */
async function repeat(workers: number, seconds: number, send: () => Promise<Reply>, pauseMs = 0): Promise<Reply[]> {
  const end = performance.now() + seconds * 1000;
  const replies: Reply[] = [];
  const work = async (): Promise<void> => {
    for (; performance.now() < end; await sleep(pauseMs)) replies.push({ status: (await send()).status, text: "" });
  };
  await Promise.all(Array.from({ length: workers }, work));
  return replies;
}

/** Sends at a fixed rate whether or not answers come, as many independent clients do. */
async function atRate(perSecond: number, seconds: number, send: () => Promise<Reply>): Promise<Reply[]> {
  const started = performance.now();
  const replies: Promise<Reply>[] = [];
  for (let elapsed = 0; elapsed < seconds; elapsed = (performance.now() - started) / 1000) {
    while (replies.length < elapsed * perSecond) replies.push(send());
    await sleep(5);
  }
  return Promise.all(replies);
}

/** Announces the largest request that there is, and then sends a byte a second. */
function crawl(port: number): net.Socket {
  const socket = net.connect(port, "127.0.0.1").on("error", () => {});
  const head = ["POST /api/v1/topics/slow/messages HTTP/1.1", "host: localhost", `authorization: Bearer ${TOKEN}`];
  socket.write(`${head.join("\r\n")}\r\ncontent-length: ${LIMITS.requestBytes}\r\n\r\n`);
  const drip = setInterval(() => socket.write(" "), 1000);
  return socket.once("close", () => clearInterval(drip));
}

function countByStatus(replies: Reply[]): Record<number, number> {
  const counts: Record<number, number> = {};
  for (const { status } of replies) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** Only Linux keeps the peak. Elsewhere this is the size at the end. */
async function peakMemoryMb(pid: number): Promise<number> {
  const kib =
    process.platform === "linux"
      ? /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, "utf8"))?.[1]
      : (await runProgram("ps", ["-o", "rss=", "-p", String(pid)])).stdout;
  return Math.round((Number(kib) * 1024) / 1e6);
}

const EXPECTED_STATUSES: Record<string, number[]> = { console: [200], "17 MiB publishes": [413] };
const MEMORY_LIMIT_MB = 500;

/** How the node fell short, if it did. */
export function judgeOverload(report: OverloadReport): string[] {
  const wrongAnswers = Object.entries(report.answers).flatMap(([kind, counts]) =>
    Object.entries(counts)
      .filter(([status]) => !(EXPECTED_STATUSES[kind] ?? [200, 201, 429, 503]).includes(Number(status)))
      .map(([status, count]) => `${kind}: ${count} got ${status === "0" ? "no answer" : status}`),
  );
  return [
    ...wrongAnswers,
    ...(report.confirmed > 0 ? [] : ["no publish of the flood was accepted"]),
    ...(report.stored === report.confirmed ? [] : [`${report.confirmed} were confirmed, but ${report.stored} stored`]),
    ...(report.peakMemoryMb < MEMORY_LIMIT_MB ? [] : [`memory reached ${report.peakMemoryMb} MB`]),
  ];
}
