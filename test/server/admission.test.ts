import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Lane } from "../../api/admission/lane.ts";
import { LIMITS } from "../../contract/limits.ts";
import { eventually, type TestBroker, TOKEN, testBroker, unique } from "../support/broker.ts";

describe("a lane", () => {
  function lane(limits = {}) {
    const made = new Lane({ capacity: 10, floodCapacity: 5, maxWaiting: 2, maxWaitMs: 60_000, ...limits });
    const decided: string[] = [];
    const enter = (name: string, bytes: number) =>
      made.enter(bytes, (admitted) => decided.push(admitted ? name : `not ${name}`));
    return { made, decided, enter };
  }

  test("lets nobody overtake, runs what is too heavy alone, and refuses when its queue is full", () => {
    const { made, decided, enter } = lane();
    for (const [name, bytes] of Object.entries({ a: 6, heavy: 50, b: 1, c: 1 })) enter(name, bytes);
    expect(decided).toEqual(["a", "not c"]);
    made.leave(6);
    expect(decided.slice(2)).toEqual(["heavy"]);
    made.leave(50);
    expect(decided.slice(3)).toEqual(["b"]);
  });

  test("lets less in while it refuses most, and all again once it does not", () => {
    const { made, decided, enter } = lane();
    const admitted = () => decided.filter((name) => !name.startsWith("not"));
    for (const name of "abcd") enter(name, 5);
    for (let n = 0; n < 100; n++) enter("flood", 5);
    made.leave(5);
    expect(admitted()).toEqual(["a", "b"]);
    made.leave(5);
    expect(admitted()).toEqual(["a", "b", "c"]);

    for (let n = 0; n < 20; n++) {
      made.leave(5);
      enter("calm", 5);
    }
    expect(admitted()).toHaveLength(24);
  });

  test("in a flood turns away what would go in alone, but only while others wait", () => {
    const { made, enter } = lane();
    for (let n = 0; n < 100; n++) enter("flood", 5);
    for (let n = 0; n < 2; n++) made.leave(5);
    expect([made.turnsAway(10), made.turnsAway(11)]).toEqual([false, true]);
    made.leave(5);
    expect(made.turnsAway(11)).toBe(false);
  });

  test("when a flood begins, refuses those who wait to go in alone", () => {
    const { decided, enter } = lane();
    for (const [name, bytes] of Object.entries({ a: 10, heavy: 50, b: 5 })) enter(name, bytes);
    for (let n = 0; n < 100; n++) enter("flood", 5);
    expect(decided.filter((name) => name !== "not flood")).toEqual(["a", "not heavy"]);
  });

  test("refuses one who waits too long, which lets in those behind", async () => {
    const { decided, enter } = lane({ maxWaitMs: 10 });
    for (const [name, bytes] of Object.entries({ a: 6, b: 6, c: 1 })) enter(name, bytes);
    await expect.poll(() => decided).toEqual(["a", "not b", "c"]);
  });
});

describe("a node", () => {
  let node: TestBroker;
  beforeAll(async () => {
    node = await testBroker();
  });
  afterAll(() => node.stop());

  function connect(...head: string[]) {
    const socket = net.connect(Number(new URL(node.url).port), "127.0.0.1");
    onTestFinished(() => void socket.destroy());
    socket.write(`${head.join("\r\n")}\r\n\r\n`);
    return socket;
  }
  const upload = (bytes: number) =>
    connect(
      "POST /api/v1/topics/t/messages HTTP/1.1",
      "host: x",
      `authorization: Bearer ${TOKEN}`,
      `content-length: ${bytes}`,
    );
  const publish = (body: unknown) => node.request("POST", `/topics/${unique()}/messages`, body);

  /** The share of the bytes that have arrived since this call whose memory is free again. */
  function watchFreedShare() {
    const chunks: { chunk: Buffer; bytes: number }[] = [];
    const watch = (request: IncomingMessage) => {
      const { push } = request;
      request.push = (chunk: Buffer | null) => {
        if (chunk) chunks.push({ chunk, bytes: chunk.length });
        return push.call(request, chunk);
      };
    };
    node.app.server.prependListener("request", watch);
    onTestFinished(() => void node.app.server.off("request", watch));
    const sum = (some: typeof chunks) => some.reduce((total, { bytes }) => total + bytes, 0);
    return () => sum(chunks.filter(({ chunk }) => chunk.length === 0)) / sum(chunks);
  }

  test("frees what it has read of a large request without waiting for a collection, and stores it whole", async () => {
    const topic = unique();
    await node.putGroup(topic, "g");
    const freedShare = watchFreedShare();
    const data = "0123456789".repeat(100_000);
    await node.publish(topic, { data }, { data });
    await expect.poll(freedShare).toBeGreaterThan(0.5);
    expect((await node.pull(topic, "g")).map((message) => message.data === data)).toEqual([true, true]);
  });

  test("frees a request that it refuses unread", async () => {
    const freedShare = watchFreedShare();
    expect((await publish(Buffer.alloc(LIMITS.requestBytes + 1, " "))).status).toBe(413);
    await expect.poll(freedShare).toBe(1);
  });

  test("answers 413 to a client that is still sending, with a length or without", async () => {
    const oversized = Buffer.alloc(LIMITS.requestBytes + 4_000_000, " ");
    expect((await publish(oversized)).body).toMatchObject({ status: 413, code: "too_large" });
    const chunked = await fetch(`${node.url}/api/v1/topics/t/messages`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}` },
      body: new Blob([oversized]).stream(),
      duplex: "half",
    } as RequestInit);
    expect(await chunked.json()).toMatchObject({ status: 413, code: "too_large" });
  });

  test("whose memory stalled uploads have filled refuses large bodies, takes small ones, and recovers", async () => {
    const accepted: net.Socket[] = [];
    node.app.server.on("connection", (socket) => accepted.push(socket));
    const stalled = Array.from({ length: 4 }, () => upload(LIMITS.requestBytes));
    for (const socket of stalled) socket.write(Buffer.alloc(LIMITS.requestBytes - 1, " "));
    await eventually(() => accepted.filter(({ bytesRead }) => bytesRead >= LIMITS.requestBytes).length === 4);
    const large = { data: "x".repeat(1_000_000) };
    const refused = await publish(large);
    expect([refused.status, refused.body.code, refused.headers.get("retry-after")]).toEqual([503, "overloaded", "1"]);
    expect((await publish({ data: "small" })).status).toBe(201);
    for (const socket of stalled) socket.destroy();
    await eventually(async () => (await publish(large)).status === 201);
  });

  test("in a flood refuses publishes unread and keeps pulls small, and does neither afterwards", async () => {
    const topic = unique();
    await node.putGroup(topic, "g");
    await node.publish(topic, ...Array(6).fill({ data: "x".repeat(1_000_000) }));
    let release = () => {};
    const released = new Promise<never[]>((resolve) => {
      release = () => resolve([]);
    });
    const held = vi.spyOn(node.broker.engine.publisher, "publish").mockReturnValue(released);
    onTestFinished(release);
    let refused = 0;
    const flood = Array.from({ length: 260 }, async () => {
      if ((await publish({ data: "x".repeat(30_000) })).status === 503) refused++;
    });
    await eventually(() => refused >= 40);

    const freedShare = watchFreedShare();
    const unread = upload(100_000);
    expect(String(await once(unread, "data"))).toMatch(/^HTTP\/1.1 503 .*retry-after: 1.*"code":"overloaded"/s);
    unread.write(Buffer.alloc(100_000, " "));
    await expect.poll(freedShare).toBeGreaterThan(0.5);
    expect(await node.pull(topic, "g")).toHaveLength(2);

    release();
    await Promise.all(flood);
    held.mockRestore();
    expect(await node.pull(topic, "g")).toHaveLength(4);
    expect((await publish({ messages: Array(3).fill({ data: "x".repeat(1_000_000) }) })).status).toBe(201);
  });

  test("answers 408 to a request that does not arrive in time", async () => {
    const { server } = node.app;
    const limits = { requestTimeout: server.requestTimeout, headersTimeout: server.headersTimeout };
    expect(limits).toEqual({ requestTimeout: 30_000, headersTimeout: 10_000 });
    Object.assign(server, { requestTimeout: 50, headersTimeout: 50 });
    onTestFinished(() => void Object.assign(server, limits));
    expect(await text(upload(100))).toMatch(/^HTTP\/1.1 408 .*"code":"request_timeout"/s);
  });

  test("answers what is not HTTP with a problem document", async () => {
    expect(await text(connect("GET /a b c"))).toMatch(/^HTTP\/1.1 400 .*"code":"invalid_request"/s);
  });
});
