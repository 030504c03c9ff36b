// The console's thread. It is sent one end of each connection, and serves HTTP on it.
import { once } from "node:events";
import { createServer } from "node:http";
import { MessageChannel, type MessagePort, parentPort, workerData } from "node:worker_threads";
import type { ConsoleHost } from "../../contract/console-host.ts";
import { loadNext } from "./load.ts";
import type { HostCall, HostReply, WorkerData } from "./messages.ts";
import { socketOver } from "./port-socket.ts";

const parent = parentPort as MessagePort;
const { url, values, methods } = workerData as WorkerData;

async function callHost(method: string, ...args: unknown[]): Promise<unknown> {
  const { port1, port2: replyTo } = new MessageChannel();
  parent.postMessage({ method, args, replyTo } satisfies HostCall, [replyTo]);
  const [reply] = (await once(port1, "message")) as [HostReply];
  port1.close();
  if ("failure" in reply) throw new Error(reply.failure);
  return reply.value;
}

const host = { ...values, ...Object.fromEntries(methods.map((method) => [method, callHost.bind(null, method)])) };
const pages = await loadNext(url, host as unknown as ConsoleHost, false);
const server = createServer((request, response) =>
  pages.handle(request, response).catch((error: unknown) => {
    console.error(error);
    response.destroy();
  }),
);
parent.on("message", (port: MessagePort) => server.emit("connection", socketOver(port)));
parent.postMessage("ready");
