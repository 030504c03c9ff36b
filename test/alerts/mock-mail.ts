import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";

/** The paths of its certificate and key, and how TLS begins. */
interface Tls {
  security: "tls" | "starttls";
  cert: string;
  key: string;
}

const refusal = (responseCode: number, message: string) => Object.assign(new Error(message), { responseCode });

/** An SMTP server that keeps its mail. It refuses recipients whose name starts with "unknown". */
export async function mockMail(password: string, tls?: Tls) {
  const mails: { to: string[]; text: string; greeting: string; secure: boolean }[] = [];
  const logins: { secure: boolean }[] = [];
  const server = new SMTPServer({
    ...(tls
      ? { secure: tls.security === "tls", cert: readFileSync(tls.cert), key: readFileSync(tls.key) }
      : { disabledCommands: ["STARTTLS"] }),
    // So that a test sees a password that is sent in the clear.
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth({ username, password: given }, { secure }, done) {
      logins.push({ secure });
      done(given === password ? null : refusal(535, `${given} is not the password`), { user: username });
    },
    onRcptTo: ({ address }, _, done) => done(address.startsWith("unknown") ? refusal(550, "no such user") : null),
    async onData(stream, { envelope, hostNameAppearsAs: greeting, secure }, done) {
      mails.push({ to: envelope.rcptTo.map(({ address }) => address), text: await text(stream), greeting, secure });
      done();
    },
  });
  // A client that distrusts the certificate hangs up.
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => new Promise<void>((resolve) => server.close(resolve));
  return { port: (server.server.address() as AddressInfo).port, mails, logins, close };
}
