import { hostname } from "node:os";
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { mockMail } from "../alerts/mock-mail.ts";
import { alertingBroker } from "../alerts/support.ts";
import { httpApi } from "../support/broker.ts";
import { writeCertificate } from "../support/certificate.ts";
import { startBrokerProcess } from "../support/process.ts";
import { suiteFolder } from "../support/scratch-folder.ts";

const SECRET = "mail-password-0123456789";

const t = await alertingBroker();
const folder = suiteFolder();
const files = writeCertificate(folder, "mail");
afterAll(() => t.stop());
afterEach(async () => {
  const told = await Promise.all(["/alerts/channels", "/alerts/notices", "/audit"].map((route) => t.get(route)));
  expect(JSON.stringify([told, t.logged])).not.toContain(SECRET);
  await t.reset();
});

const putChannel = (target: object) => t.put("/alerts/channels/on-call", { target });
const sendTest = () => t.post("/alerts/channels/on-call/test");
const notices = async () => (await t.get("/alerts/notices")).notices;

describe("smtp", () => {
  let mail: Awaited<ReturnType<typeof mockMail>>;
  const target = (rest = {}) => ({
    ...{ kind: "smtp", host: "127.0.0.1", port: mail.port, security: "none", user: "mq", password: SECRET },
    ...{ from: "mq@example.com", to: ["a@example.com", "b@example.com"], ...rest },
  });

  beforeEach(async () => {
    mail = await mockMail(SECRET);
  });
  afterEach(() => mail.close());

  test("notices that are due together are one plain-text mail, and an error adds no header", async () => {
    await putChannel(target());
    await t.kill("Error: boom\rBcc: other@example.com");
    await t.kill();
    await t.tick();
    expect(mail.mails).toMatchObject([{ to: ["a@example.com", "b@example.com"] }]);
    const { text } = mail.mails[0]!;
    expect(text).toMatch(/^Content-Type: text\/plain/m);
    expect(text.replaceAll("=\r\n", "").match(/^Cause: /gm)).toHaveLength(2);
    expect(text).not.toMatch(/^Bcc/m);
  });

  test("it greets with the public address's name, or without one with a domain name all the same", async () => {
    await putChannel(target());
    await sendTest();
    const node = await t.addNode({ publicUrl: "http://127.0.0.1:8080" });
    t.broker.clock.advance(5000);
    await node.post("/alerts/channels/on-call/test");
    await node.stop();
    const fallback = hostname().includes(".") ? hostname().toLowerCase() : "example.com";
    expect(mail.mails.map(({ greeting }) => greeting)).toEqual(["mq.example.com", fallback]);
  });

  test.each(["tls", "starttls"] as const)("with %s, an unknown certificate gets no password", async (security) => {
    const impostor = await mockMail(SECRET, { security, ...files });
    onTestFinished(impostor.close);
    await putChannel(target({ security, port: impostor.port }));
    expect(await sendTest()).toEqual({ sent: false, error: expect.stringMatching(/self.signed certificate/) });
    expect(impostor.logins).toEqual([]);
  });

  test("TLS on a port that does not begin with it names the setting to try", async () => {
    await putChannel(target({ security: "tls" }));
    expect(await sendTest()).toEqual({ sent: false, error: expect.stringContaining('Try the security "starttls"') });
  });

  test("a wrong password is reported without being repeated", async () => {
    await putChannel(target({ password: `${SECRET}-mistyped` }));
    expect(await sendTest()).toEqual({ sent: false, error: expect.stringMatching(/535 … is not the password/) });
  });

  test("by default the password is not sent to a server without TLS", async () => {
    await putChannel(target({ security: null }));
    expect(await sendTest()).toEqual({ sent: false, error: expect.stringMatching(/STARTTLS/) });
    expect(mail.logins).toEqual([]);
  });

  test("a refused recipient is shown, and the others do not get it twice", async () => {
    await putChannel(target({ to: ["a@example.com", "unknown@example.com"] }));
    await t.kill();
    await t.tick();
    await t.tick();
    expect(await notices()).toMatchObject([{ state: "sent", error: expect.stringMatching(/unknown@example.com/) }]);
    expect(mail.mails).toHaveLength(1);
  });

  test("a broker that trusts the certificate sends over implicit TLS and over STARTTLS", async () => {
    // Node.js reads this variable only as it starts.
    const node = await startBrokerProcess({ databaseUrl: t.databaseUrl, env: { NODE_EXTRA_CA_CERTS: files.cert } });
    onTestFinished(async () => void (await node.stop()));
    const api = httpApi(node.url);
    for (const security of ["tls", "starttls"] as const) {
      const server = await mockMail(SECRET, { security, ...files });
      onTestFinished(server.close);
      await api.put(`/alerts/channels/${security}`, { target: target({ security, port: server.port }) });
      expect(await api.post(`/alerts/channels/${security}/test`)).toEqual({ sent: true, error: null });
      expect([server.logins, server.mails]).toMatchObject([[{ secure: true }], [{ secure: true }]]);
    }
    await node.stop();
  });
});
