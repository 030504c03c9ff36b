import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { mockHook } from "../alerts/mock-hook.ts";
import { mockMail } from "../alerts/mock-mail.ts";
import { alertingBroker } from "../alerts/support.ts";

const [KEY, NEW_KEY] = ["the-first-key-".repeat(3), "the-second-key-".repeat(3)];
const SECRETS = /path-secret|signing-secret|mail-password/;

/** Its own node has no key. */
const t = await alertingBroker();
const hook = await mockHook();
hook.answer = () => ({ status: 204 });
const smtp = await mockMail("mail-password");
afterAll(() => Promise.all([t.stop(), hook.close(), smtp.close()]));
afterEach(async () => {
  expect(t.logged.join()).not.toMatch(new RegExp(`${SECRETS.source}|${KEY}|${NEW_KEY}`));
  await t.reset();
  hook.requests.length = 0;
});

const webhook = { kind: "webhook", url: `${hook.url}/path-secret`, secret: "signing-secret-0123456789" };
const mail = {
  kind: "smtp",
  host: "127.0.0.1",
  port: smtp.port,
  from: "a@example.com",
  to: ["b@example.com"],
  user: "mq",
};

async function nodeWith(keys: { secretKey?: string; oldSecretKey?: string }) {
  const node = await t.addNode(keys);
  onTestFinished(node.stop);
  return {
    ...node,
    encrypt: () => node.broker.upkeep.run("channel-secrets"),
    sendTest: () => node.post("/alerts/channels/hook/test"),
    channels: async () => (await node.get("/alerts/channels")).channels,
  };
}
const stored = async () => JSON.stringify(await t.broker.db.query(sql`SELECT target FROM alert_channels ORDER BY id`));

test("setting a key encrypts the channels that exist and those that follow, and they send as before", async () => {
  await t.put("/alerts/channels/hook", { target: webhook });
  const [before] = (await t.get("/alerts/channels")).channels;
  expect([before.encrypted, await stored()]).toEqual([false, expect.stringMatching(SECRETS)]);
  const node = await nodeWith({ secretKey: KEY });
  await node.encrypt();
  await node.put("/alerts/channels/mail", { target: { ...mail, password: "mail-password" }, enabled: false });
  expect(await stored()).not.toMatch(SECRETS);
  expect(await node.channels()).toMatchObject([
    { ...before, encrypted: true },
    { encrypted: true, mail: { user: "mq" } },
  ]);
  expect(await node.sendTest()).toEqual({ sent: true, error: null });
  expect(hook.requests[0]?.url.pathname).toBe("/path-secret");
});

test.each([
  ["missing", {}, /GLASSMQ_SECRET_KEY is not set/],
  ["wrong", { secretKey: NEW_KEY }, /another key \(id \w{8}\) than GLASSMQ_SECRET_KEY/],
])("a %s key is named as the cause and changes nothing, and notices wait for the right one", async (_, keys, cause) => {
  const [right, wrong] = [await nodeWith({ secretKey: KEY }), await nodeWith(keys)];
  await right.put("/alerts/channels/hook", { target: webhook });
  await t.put("/alerts/channels/clear", { target: webhook, enabled: false });
  const before = await stored();
  await t.kill();
  await t.tick();
  await wrong.broker.upkeep.run("alert-notices");
  await expect(wrong.encrypt()).rejects.toThrow(cause);
  await wrong.put("/alerts/channels/hook", { language: "zh" });
  expect((await wrong.channels())[0]).toMatchObject({ kind: "webhook", error: expect.stringMatching(cause) });
  expect(await wrong.sendTest()).toEqual({ sent: false, error: expect.stringMatching(cause) });
  expect(await stored()).toBe(before);

  await right.broker.upkeep.run("alert-notices");
  expect((await t.get("/alerts/notices")).notices).toMatchObject([{ state: "sent", attempts: 1 }]);
});

test("with the old key beside it, a new key takes over", async () => {
  await (await nodeWith({ secretKey: KEY })).put("/alerts/channels/hook", { target: webhook });
  await (await nodeWith({ secretKey: NEW_KEY, oldSecretKey: KEY })).encrypt();
  expect(await (await nodeWith({ secretKey: NEW_KEY })).sendTest()).toEqual({ sent: true, error: null });
});

test("after a key is lost, entering the secrets again sends what waited", async () => {
  await (await nodeWith({ secretKey: KEY })).put("/alerts/channels/hook", { target: webhook });
  await t.kill();
  await t.tick();
  const node = await nodeWith({ secretKey: NEW_KEY });
  expect(await node.put("/alerts/channels/hook", { target: webhook })).toMatchObject({ error: null });
  await node.broker.upkeep.run("channel-secrets", "alert-notices");
  expect(hook.requests).toMatchObject([{ json: { type: "incident.firing" } }]);
});

test("secrets that were altered in the database are not used", async () => {
  const node = await nodeWith({ secretKey: KEY });
  await node.put("/alerts/channels/hook", { target: webhook });
  await t.broker.db.run(sql`UPDATE alert_channels SET target = REPLACE(target, '"data":"', '"data":"AAAA')`);
  expect(await node.sendTest()).toEqual({ sent: false, error: expect.stringContaining("damaged") });
});
