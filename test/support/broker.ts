import { randomBytes } from "node:crypto";
import mysql from "mysql2/promise";
import pino from "pino";
import { createApi } from "../../api/api.ts";
import { startBroker } from "../../broker/broker.ts";
import type { BrokerOptions } from "../../broker/ground/ground.ts";
import { drain } from "../../server/drain.ts";

export const TOKEN = "test-admin-token-0123456789";

export const unique = (prefix = "t") => `${prefix}_${randomBytes(5).toString("hex")}`;

/** Polls until `check` neither throws nor returns false, null or undefined. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 20_000): Promise<NonNullable<T>> {
  for (const end = Date.now() + timeoutMs; ; await new Promise((resolve) => setTimeout(resolve, 20))) {
    try {
      const value = await check();
      if (value !== false && value != null) return value;
      throw new Error(`Still not true: ${check}`);
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/** An empty database on the test server. */
export async function testDatabase() {
  const serverUrl = process.env.GLASSMQ_TEST_DATABASE_URL!;
  const name = unique("glassmq_test");
  const onServer = async (statement: string) => {
    const connection = await mysql.createConnection(serverUrl);
    await connection.query(statement).finally(() => connection.end());
  };
  await onServer(`CREATE DATABASE ${name}`);
  const url = new URL(serverUrl);
  url.pathname = `/${name}`;
  return { name, url: url.href, drop: () => onServer(`DROP DATABASE ${name}`) };
}

export const topicPath = (topic: string) => `/topics/${encodeURIComponent(topic)}`;
export const groupPath = (topic: string, group: string) => `${topicPath(topic)}/groups/${encodeURIComponent(group)}`;

/** Shorthands for the API at `url`. `request` returns any answer; the others throw unless it is a success. */
export function httpApi(url: string, token = TOKEN) {
  async function request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body:
        body === undefined || typeof body === "string" || body instanceof Uint8Array
          ? (body as any)
          : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = /^application\/(problem\+)?json\b/.test(response.headers.get("content-type") ?? "");
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: (isJson ? JSON.parse(text) : text) as any,
    };
  }
  const ok = (method: string) => async (path: string, body?: unknown, headers?: Record<string, string>) => {
    const response = await request(method, path, body, headers);
    if (response.status >= 300) throw new Error(`${method} ${path}: ${response.status} ${response.text}`);
    return response.body;
  };
  const [get, post, put, del] = [ok("GET"), ok("POST"), ok("PUT"), ok("DELETE")] as const;
  return {
    url,
    request,
    get,
    post,
    put,
    delete: del,
    putGroup: (topic: string, group: string, settings: object = {}) => put(groupPath(topic, group), settings),
    /** Returns the ids. */
    publish: async (topic: string, ...messages: object[]): Promise<string[]> =>
      (await post(`${topicPath(topic)}/messages`, { messages })).messages.map((message: any) => message.id),
    pull: async (topic: string, group: string, options: object = {}): Promise<any[]> =>
      (await post(`${groupPath(topic, group)}/pull`, { max: 1000, ...options })).deliveries,
    /** Answers pulled deliveries of one group alike, and returns the statuses. */
    ack: async (deliveries: any[], outcome = "success", rest: object = {}): Promise<string[]> => {
      if (deliveries.length === 0) return [];
      const acks = deliveries.map(({ receipt }) => ({ receipt, outcome, ...rest }));
      const { results } = await post(`${groupPath(deliveries[0].topic, deliveries[0].group)}/ack`, { acks });
      return results.map((result: any) => result.status);
    },
    counts: async (topic: string, group: string) => (await get(groupPath(topic, group))).counts,
  };
}

async function startNode(options: Partial<BrokerOptions> & { databaseUrl: string }) {
  const broker = await startBroker({
    poolSize: 10,
    autoCreate: true,
    maxBodyBytes: 1 << 20,
    publicUrl: "http://127.0.0.1:8080",
    token: TOKEN,
    log: pino({ level: "warn" }),
    ...options,
  });
  const app = createApi(broker);
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  let stopped: Promise<void> | undefined;
  const stop = async () => {
    await drain(app);
    await broker.stop();
  };
  return { ...httpApi(url), broker, app, databaseUrl: options.databaseUrl, stop: () => (stopped ??= stop()) };
}

/** A broker with a database of its own. Making one takes a second, so share it within a file and use `unique` topics. */
export async function testBroker(options: Partial<BrokerOptions> = {}) {
  const database = await testDatabase();
  const first = await startNode({ ...options, databaseUrl: database.url });
  const nodes = [first];
  return {
    ...first,
    /** Another node on the same database and clock. */
    async addNode(own: Partial<BrokerOptions> = {}) {
      const node = await startNode({ ...options, clock: first.broker.clock, ...own, databaseUrl: database.url });
      nodes.push(node);
      return node;
    },
    /** Moves the clock on, then runs the named upkeep tasks; by default those for leases, delays and TTLs. */
    async advance(ms: number, ...tasks: string[]) {
      first.broker.clock.advance(ms);
      await first.broker.upkeep.run(...(tasks.length > 0 ? tasks : ["timers"]));
    },
    /** Stops this node alone and keeps the database. */
    stopNode: first.stop,
    async stop() {
      await Promise.all(nodes.map((node) => node.stop()));
      await database.drop();
    },
  };
}

export type TestBroker = Awaited<ReturnType<typeof testBroker>>;
