import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Connection } from "../../client/http/connection.ts";
import { eventually, TOKEN, testBroker, unique } from "../support/broker.ts";
import { writeCertificate } from "../support/certificate.ts";
import { suiteFolder } from "../support/scratch-folder.ts";
import { testClient } from "./support.ts";

const broker = await testBroker();
const folder = suiteFolder();
const files = writeCertificate(folder, "broker");
const [cert, key] = [readFileSync(files.cert), readFileSync(files.key)];
const tls = { ca: cert, cert, key };

// As a load balancer does, it ends TLS, and asks for the client's certificate.
const balancer = createServer({ ...tls, requestCert: true }, (socket) =>
  pipeline(socket, connect(Number(new URL(broker.url).port), "127.0.0.1"), socket, () => {}),
);
await once(balancer.listen(0, "127.0.0.1"), "listening");
const url = `https://127.0.0.1:${(balancer.address() as AddressInfo).port}`;
afterAll(async () => {
  balancer.close();
  await broker.stop();
});

test("it publishes and consumes over HTTPS, with a private authority and a client certificate", async () => {
  const mq = testClient(url, { tls });
  const topic = unique();
  const seen: unknown[] = [];
  await mq.subscribe({ topic, group: "stock" }, ({ data }) => seen.push(data));
  await mq.publish(topic, { data: "订单" });
  await expect.poll(() => broker.counts(topic, "stock")).toMatchObject({ succeeded: 1 });
  expect(seen).toEqual(["订单"]);
});

test("the thread that extends leases speaks HTTPS too", async () => {
  const connection = new Connection({ url, token: TOKEN, tls });
  onTestFinished(() => connection.close());
  const path = `/topics/${unique()}`;
  connection.repeatInThread("test", [{ method: "PUT", path: `/api/v1${path}`, body: "{}" }], 1000, 60_000);
  await eventually(() => broker.get(path));
});

test("a certificate that it does not trust is refused, and the error says so", async () => {
  const publishing = testClient(url, { retryForMs: 0 }).publish(unique(), { data: 1 });
  await expect(publishing).rejects.toMatchObject({
    code: "unreachable",
    message: expect.stringMatching(/self.signed/),
  });
});
