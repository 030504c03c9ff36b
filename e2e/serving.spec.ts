import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { expect, test } from "@playwright/test";
import { testDatabase } from "../test/support/broker.ts";
import { writeCertificate } from "../test/support/certificate.ts";
import { freePort } from "../test/support/free-port.ts";
import { type BrokerProcess, startBrokerProcess } from "../test/support/process.ts";
import { signIn } from "./support/fixtures.ts";

let broker: BrokerProcess;
let database: Awaited<ReturnType<typeof testDatabase>>;
let publicUrl: URL;

// One broker serves all three.
test.describe.configure({ mode: "default" });
test.use({ ignoreHTTPSErrors: true });

test.beforeAll(async () => {
  publicUrl = new URL(`https://127.0.0.1:${await freePort()}`);
  database = await testDatabase();
  const args = ["--public-url", publicUrl.origin, "--trust-proxy", "1"];
  broker = await startBrokerProcess({ console: true, databaseUrl: database.url, args });
});

test.afterAll(async () => {
  await broker.stop();
  await database.drop();
});

test("behind a TLS proxy that rewrites Host, signing in works and sets a Secure cookie", async ({ page }, info) => {
  mkdirSync(info.outputDir, { recursive: true });
  const { cert, key } = writeCertificate(info.outputDir, "proxy");
  const proxy = https.createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (request, response) => {
    const forwarded = { host: new URL(broker.url).host, "x-forwarded-for": "192.0.2.1", "x-forwarded-proto": "https" };
    const options = { method: request.method, headers: { ...request.headers, ...forwarded } };
    const onward = http.request(broker.url + request.url, options, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
  await once(proxy.listen(Number(publicUrl.port), publicUrl.hostname), "listening");
  try {
    await page.goto(publicUrl.href);
    await signIn(page);
    expect(new URL(page.url()).origin).toBe(publicUrl.origin);
    const cookies = await page.context().cookies();
    expect(cookies.filter(({ httpOnly }) => httpOnly)).toMatchObject([{ secure: true }]);
  } finally {
    proxy.close().closeAllConnections();
  }
});

test("once the console has served a page, the API still answers a client that offers HTTP/2", async ({ request }) => {
  expect((await request.get(`${broker.url}/sign-in`)).status()).toBe(200);
  const offer = http.get(`${broker.url}/healthz`, { headers: { connection: "Upgrade", upgrade: "h2c" } });
  const [response] = await once(offer, "response");
  expect(response.resume().statusCode).toBe(200);
});

test("the console refuses an oversized form, and outlives one that is abandoned", async ({ request }) => {
  const oversized = await request.post(`${broker.url}/sign-in`, { data: Buffer.alloc(9 << 20) });
  expect(oversized.status()).toBe(413);

  const headers = { "content-length": 1000, expect: "100-continue" };
  const abandoned = http.request(`${broker.url}/sign-in`, { method: "POST", headers });
  abandoned.flushHeaders();
  await once(abandoned, "continue");
  abandoned.write("half", () => abandoned.destroy());
  await once(abandoned, "error");
  expect((await request.get(`${broker.url}/sign-in`)).status()).toBe(200);
});
