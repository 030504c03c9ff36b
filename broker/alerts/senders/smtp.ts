import { isIP } from "node:net";
import { hostname } from "node:os";
import { domainToASCII } from "node:url";
import { createTransport } from "nodemailer";
import { plainText } from "./plain-text.ts";
import { PartlySent, SEND_TIMEOUT_MS, SendError, type Sender } from "./sender.ts";

const PORTS = { tls: 465, starttls: 587, none: 25 } as const;

/** Servers refuse or mark as spam a client that does not greet with a full domain name. A container has none of its own. */
function greetingName(link: string, from: string): string {
  const senderDomain = from.slice(from.lastIndexOf("@") + 1);
  const names = [new URL(link).hostname, hostname(), senderDomain].map(domainToASCII);
  return names.find((name) => name.includes(".") && !isIP(name)) ?? hostname();
}

/** Where the two ends disagree on when TLS begins, neither's error says so. */
function explain({ message }: Error, security: keyof typeof PORTS): string {
  if (security === "tls" && message.includes("wrong version number"))
    return 'The server does not begin with TLS on this port. Try the security "starttls".';
  const mayAwaitTls = security !== "tls" && message.includes("Greeting never received");
  return mayAwaitTls ? `${message}. If the server begins with TLS on this port, use the security "tls".` : message;
}

export const smtp: Sender<"smtp"> = {
  gapMs: 2000,
  room: { notices: 50, bytes: 100_000 },
  async send({ host, port, security: chosen, user, password, from, to }, wordings): Promise<void> {
    const security = chosen ?? (port === PORTS.tls ? "tls" : "starttls");
    const transport = createTransport({
      name: greetingName(wordings[0].link, from),
      host,
      port: port ?? PORTS[security],
      secure: security === "tls",
      requireTLS: security === "starttls",
      ignoreTLS: security === "none",
      auth: user && password ? { user, pass: password } : undefined,
      dnsTimeout: SEND_TIMEOUT_MS,
      connectionTimeout: SEND_TIMEOUT_MS,
      greetingTimeout: SEND_TIMEOUT_MS,
      socketTimeout: SEND_TIMEOUT_MS,
    });
    const more = wordings.length > 1 ? ` (+${wordings.length - 1})` : "";
    const { rejected = [] } = await transport
      .sendMail({
        from: { name: "GlassMQ", address: from },
        to,
        subject: wordings[0].title + more,
        text: plainText(wordings),
        headers: { "Auto-Submitted": "auto-generated" },
      })
      .catch((error: Error) => Promise.reject(new SendError(explain(error, security))))
      .finally(() => transport.close());
    if (rejected.length > 0) throw new PartlySent(`The server took it for some, but not for ${rejected.join(", ")}.`);
  },
};
