import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { webhookSignature } from "../../broker/alerts/senders/webhook.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { type HookAnswer, type HookRequest, type MockHook, mockHook } from "./mock-hook.ts";
import { type AlertingBroker, alertingBroker } from "./support.ts";

const SECRET = "SEC-signing-secret-0123456789";
const URL_KEY = "key-in-the-address";

const hmac = (key: string, text: string) => createHmac("sha256", key).update(text).digest("base64");

interface Service {
  signs: boolean;
  /** Checks a request as the service's documentation says it does. */
  serve(request: HookRequest): HookAnswer;
  /** What a reader sees. */
  shown(request: HookRequest): string;
  refusal: HookAnswer;
  tooFast: HookAnswer;
  restMs: number;
  /** The most that it takes in a minute. */
  perMinute: number;
}

const errcode = (code: number, errmsg = "ok") => ({ body: { errcode: code, errmsg } });

const SERVICES: Record<string, Service> = {
  slack: {
    signs: false,
    serve: ({ json: { blocks } }) =>
      blocks.length <= 50 && blocks.every(({ text }: any) => !text || text.text.length <= 3000)
        ? { body: "ok" }
        : { status: 400, body: "invalid_blocks" },
    shown: ({ json }) => json.blocks.map((block: any) => (block.text ?? block.elements[0]).text).join("\n"),
    refusal: { status: 410, body: "channel_is_archived" },
    tooFast: { status: 429, headers: { "retry-after": "90" } },
    restMs: 90_000,
    perMinute: 60,
  },
  dingtalk: {
    signs: true,
    serve({ url: { searchParams }, text }) {
      const timestamp = searchParams.get("timestamp") ?? "";
      const signed = /^\d{13}$/.test(timestamp) && searchParams.get("sign") === hmac(SECRET, `${timestamp}\n${SECRET}`);
      if (!signed) return errcode(310000, "sign not match");
      return Buffer.byteLength(text) > 20_000 ? errcode(460101, "message too long") : errcode(0);
    },
    shown: ({ json }) => json.text.content,
    refusal: errcode(300005, `token ${URL_KEY} is not exist`),
    tooFast: errcode(130101, "send too fast"),
    restMs: 10 * MINUTE_MS,
    perMinute: 20,
  },
  feishu: {
    signs: true,
    serve({ json: { timestamp, sign }, text }) {
      const signed = /^\d{10}$/.test(timestamp) && sign === hmac(`${timestamp}\n${SECRET}`, "");
      return { body: { code: signed ? (Buffer.byteLength(text) > 20_000 ? 9499 : 0) : 19021, msg: "sign match fail" } };
    },
    shown: ({ json }) => json.content.post.zh_cn.content.map(([{ href, text }]: any) => href ?? text).join("\n"),
    refusal: { body: { code: 19001, msg: `incoming webhook access token ${URL_KEY} invalid` } },
    tooFast: { body: { code: 11232, msg: "frequency limited" } },
    restMs: MINUTE_MS,
    perMinute: 100,
  },
  wecom: {
    signs: false,
    serve: ({ json }) => (Buffer.byteLength(json.text.content) > 2048 ? errcode(40058, "too long") : errcode(0)),
    shown: ({ json }) => json.text.content,
    refusal: errcode(93000, `invalid webhook url ${URL_KEY}`),
    tooFast: errcode(45009, "api freq out of limit"),
    restMs: MINUTE_MS,
    perMinute: 20,
  },
};

let t: AlertingBroker;
let hook: MockHook;

beforeAll(async () => {
  [t, hook] = await Promise.all([alertingBroker(), mockHook()]);
});
afterAll(() => Promise.all([t.stop(), hook.close()]));
afterEach(async () => {
  const told = await Promise.all(["/alerts/channels", "/alerts/notices", "/audit"].map((path) => t.get(path)));
  expect(JSON.stringify([told, t.logged])).not.toMatch(new RegExp(`${SECRET}|${URL_KEY}|private body`));
  await t.reset();
  hook.requests.length = 0;
});

const putChannel = (target: object, rest = {}) => t.put("/alerts/channels/on-call", { target, ...rest });
const sendTest = () => t.post("/alerts/channels/on-call/test");
const notices = async () => (await t.get("/alerts/notices")).notices;

describe.each(Object.entries(SERVICES))("%s", (kind, service) => {
  const target = () => ({ kind, url: `${hook.url}/send?key=${URL_KEY}`, ...(service.signs && { secret: SECRET }) });

  beforeEach(async () => {
    hook.answer = service.serve;
    await putChannel(target());
  });

  test("takes a notice with the cause and a link, in which users' text mentions nobody", async () => {
    const topic = await t.kill('Error: <!channel> <@U1> @all <at user_id="all"></at> \u202e*now*');
    await t.tick();
    expect(await notices()).toMatchObject([{ state: "sent", attempts: 1, error: null }]);
    const shown = service.shown(hook.requests[0]!);
    expect(shown).toContain(`[GlassMQ] Alert: New dead letters · ${topic} / stock`);
    expect(shown).toContain(`https://mq.example.com/dead-letters?topic=${topic}&`);
    expect(shown).toMatch(/Cause: Error: .*channel/);
    expect(shown).not.toMatch(/<!|<@|@all|@U1|<at|\u202e/);
  });

  test("a storm with the longest names shares messages, and keeps within the size and the rate", async () => {
    const long = (index: number) => `${index}`.padEnd(128, "长");
    const topic = long(0);
    await Promise.all([1, 2, 3].map((index) => t.kill("<&@".repeat(5000), topic, long(index))));
    for (let count = 0; count < 8; count++) await t.kill("boom", "short", `g${count}`);
    await t.tick();
    await t.tick(MINUTE_MS / service.perMinute - 1);
    expect(hook.requests).toHaveLength(1);
    for (let round = 0; round < 6; round++) await t.advance(5000, "alert-notices");
    expect((await notices()).map(({ state, error }: any) => [state, error])).toEqual(Array(11).fill(["sent", null]));
    expect(hook.requests.length).toBeLessThan(7);
  });

  test("its refusal is a failure, even inside an HTTP 200, and so is a page that is not the service's", async () => {
    hook.answer = () => service.refusal;
    expect(await sendTest()).toEqual({ sent: false, error: expect.stringMatching(/channel_is_archived|Error \d+: /) });
    t.broker.clock.advance(5000);
    hook.answer = () => ({ body: "<html>Welcome</html>" });
    expect(await sendTest()).toEqual({ sent: false, error: expect.stringMatching(/address/) });
  });

  test("when it says too fast, the channel rests for as long as it asks", async () => {
    hook.answer = () => service.tooFast;
    await t.kill();
    await t.tick();
    hook.answer = service.serve;
    await t.advance(service.restMs - 1, "alert-notices");
    expect((await t.request("POST", "/alerts/channels/on-call/test")).status).toBe(429);
    expect(hook.requests).toHaveLength(1);
    await t.advance(1, "alert-notices");
    expect(await notices()).toMatchObject([{ state: "sent", attempts: 2 }]);
  });

  if (!service.signs) return;

  test("a wrong secret is named as the cause", async () => {
    await putChannel({ ...target(), secret: "another" });
    expect((await sendTest()).error).toMatch(/secret/);
  });
});

test("DingTalk's limit of each minute makes the channel rest for one, and the notice is then sent", async () => {
  await putChannel({ kind: "dingtalk", url: hook.url });
  hook.answer = () =>
    hook.requests.length === 1 ? errcode(660026, "sending too many messages per minute") : errcode(0);
  await t.kill();
  await t.tick();
  await t.advance(MINUTE_MS - 1, "alert-notices");
  expect(hook.requests).toHaveLength(1);
  await t.advance(1, "alert-notices");
  expect(await notices()).toMatchObject([{ state: "sent", attempts: 2 }]);
});

describe("webhook", () => {
  const target = () => ({ kind: "webhook", url: `${hook.url}/${URL_KEY}`, secret: SECRET });

  test("the signature is that of Standard Webhooks' published example", () => {
    const [secret, id] = ["whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek"];
    expect(webhookSignature(secret, id, "1614265330", '{"test": 2432232314}')).toBe(
      "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    );
  });

  test.each([
    SECRET,
    "密钥-with-other-letters-é",
    "abcdefghijklmnopqrstuvwx",
    "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
  ])("saving the secret %s shows one that the Standard Webhooks verifier accepts", async (secret) => {
    const saved = await putChannel({ ...target(), secret });
    expect(saved.standardSecret === undefined).toBe(secret.startsWith("whsec_"));
    hook.answer = () => ({ status: 204 });
    await sendTest();
    const { text, headers } = hook.requests[0]!;
    const now = vi.spyOn(Date, "now").mockReturnValue(t.broker.clock.now());
    onTestFinished(() => now.mockRestore());
    expect(new Webhook(saved.standardSecret ?? secret).verify(text, headers as any)).toMatchObject({ type: "test" });
    now.mockRestore();
    const later = [
      await t.put("/alerts/channels/on-call", saved),
      await t.get("/alerts/channels"),
      await t.get("/audit"),
    ];
    expect(JSON.stringify([later, t.logged])).not.toContain("whsec_");
  });

  test("a retry is signed afresh under the same id", async () => {
    await putChannel(target(), { language: "zh" });
    hook.answer = () => ({ status: hook.requests.length === 1 ? 503 : 204 });
    const topic = await t.kill();
    await t.tick();
    await t.tick();
    for (const { headers, text, json } of hook.requests) {
      const signature = hmac(SECRET, `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`);
      expect(headers["webhook-signature"]).toBe(`v1,${signature}`);
      expect(json).toMatchObject({ type: "incident.firing", data: { topic, summary: "5 分钟内新增 1 条死信。" } });
    }
    const distinct = (header: string) => new Set(hook.requests.map(({ headers }) => headers[header])).size;
    expect([distinct("webhook-id"), distinct("webhook-timestamp")]).toEqual([1, 2]);
  });

  test("a redirect is not followed, and no answer's body is shown", async () => {
    await putChannel(target());
    hook.answer = () => ({ status: 307, headers: { location: `${hook.url}/elsewhere` } });
    expect((await sendTest()).error).toMatch(/307: a redirect/);
    expect(hook.requests).toHaveLength(1);
    hook.answer = () => ({ status: 403, body: "an internal page" });
    expect((await sendTest()).error).toBe("HTTP 403.");
  });

  test("a service that hangs up is a failure with its cause", async () => {
    await putChannel(target());
    hook.answer = () => ({ hangUp: true });
    expect((await sendTest()).error).toMatch(/could not be reached \(\w+\)/);
  });
});

test("a bad target is refused with the field at fault", async () => {
  const mail = { kind: "smtp", host: "127.0.0.1", from: "a@example.com", to: ["b@example.com"] };
  const faults: [object | undefined, RegExp][] = [
    [undefined, /"target" is required/],
    [{ kind: "pager" }, /one of: webhook, slack/],
    [{ kind: "slack", url: hook.url.replace("http://", "") }, /"target.url" must be an address/],
    [{ kind: "slack", url: hook.url.replace("http", "ftp") }, /"target.url" must be an address/],
    [{ kind: "slack", url: hook.url.replace("//", "//me:pw@") }, /user name or password/],
    [{ kind: "wecom", url: hook.url, secret: SECRET }, /Unknown field "target.secret"/],
    [{ kind: "webhook", url: hook.url }, /"target.secret" is required/],
    [{ kind: "webhook", url: hook.url, secret: "whsec_not base64 at all" }, /base64/],
    [{ ...mail, host: "127.0.0.1:587" }, /without a scheme or port/],
    [{ ...mail, to: ["a@example.com, b@example.com"] }, /one bare address/],
    [{ ...mail, user: "mq" }, /both a user and a password/],
  ];
  for (const [target, reason] of faults) {
    const { status, body } = await t.request("PUT", "/alerts/channels/bad", { target });
    expect([status, body.detail]).toEqual([400, expect.stringMatching(reason)]);
  }
});
