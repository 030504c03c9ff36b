// Publishes at a fixed rate whether or not answers come, as many independent clients do. It writes ready-made requests
// to bare sockets, because real clients would run on other machines and take nothing from the server's cores.
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { times, until } from "./loops.ts";
import { fieldsOf } from "./message.ts";
import { SHAPES } from "./system.ts";
import { bodiesFrom } from "./tracker.ts";

export interface FloodPlan {
  url: string;
  token: string;
  topic: string;
  /** Requests. */
  perSecond: number;
  seconds: number;
}

export interface FloodCounts {
  accepted: number;
  refused: number;
  failed: number;
}

const DIFFERENT_REQUESTS = 500;

const plan = JSON.parse(process.argv[2] ?? "") as FloodPlan;
const { hostname, port } = new URL(plan.url);
const { size } = SHAPES.batch;
const requests = times(DIFFERENT_REQUESTS, (index) => {
  const body = JSON.stringify({ messages: bodiesFrom(index * size, size).map(fieldsOf) });
  const head = [
    `POST /api/v1/topics/${plan.topic}/messages HTTP/1.1`,
    "host: localhost",
    `authorization: Bearer ${plan.token}`,
  ];
  return Buffer.from(`${head.join("\r\n")}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
});

const counts: FloodCounts = { accepted: 0, refused: 0, failed: 0 };
const idle: net.Socket[] = [];
let sent = 0;

function connect(): net.Socket {
  let answer = "";
  const socket = net.connect({ host: hostname, port: Number(port), noDelay: true }).setEncoding("latin1");
  socket.on("data", (text: string) => {
    answer += text;
    const bodyAt = answer.indexOf("\r\n\r\n") + 4;
    if (bodyAt < 4 || answer.length < bodyAt + Number(/content-length: (\d+)/i.exec(answer)?.[1])) return;
    const status = answer.slice(9, 12);
    counts[status === "201" ? "accepted" : status === "503" || status === "429" ? "refused" : "failed"]++;
    answer = "";
    idle.push(socket);
  });
  return socket.on("error", () => {});
}

process.send?.("started");
const startedAt = performance.now();
for (let elapsed = 0; elapsed < plan.seconds; elapsed = (performance.now() - startedAt) / 1000) {
  for (; sent < elapsed * plan.perSecond; sent++)
    (idle.pop() ?? connect()).write(requests[sent % requests.length] as Buffer);
  await sleep(5);
}
const answered = (): number => counts.accepted + counts.refused + counts.failed;
await until(() => answered() === sent, 30_000);
counts.failed += sent - answered();
process.send?.(counts, () => process.exit());
