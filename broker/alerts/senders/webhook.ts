import { createHmac } from "node:crypto";
import { SECOND_MS } from "../../../contract/limits.ts";
import { isoTime } from "../../../contract/values.ts";
import { plainText } from "./plain-text.ts";
import { postJson } from "./post.ts";
import { SendError, type Sender } from "./sender.ts";

const BASE64_PREFIX = "whsec_";

/** The signature of the Standard Webhooks specification, which has verifying libraries for most languages. */
export function webhookSignature(secret: string, id: string, seconds: string, body: string): string {
  const key = secret.startsWith(BASE64_PREFIX) ? Buffer.from(secret.slice(BASE64_PREFIX.length), "base64") : secret;
  return `v1,${createHmac("sha256", key).update(`${id}.${seconds}.${body}`).digest("base64")}`;
}

/** Verifiers read every secret as base64. This gives the form in which they find the same key, if the secret has another. */
export function standardSecretOf(secret: string): string | undefined {
  return secret.startsWith(BASE64_PREFIX) ? undefined : BASE64_PREFIX + Buffer.from(secret).toString("base64");
}

export const webhook: Sender<"webhook"> = {
  gapMs: 0,
  room: { notices: 1, bytes: Number.POSITIVE_INFINITY },
  async send({ url, secret }, [wording], now): Promise<void> {
    const { id, incident } = wording;
    const body = JSON.stringify({
      type: incident ? `incident.${incident.state}` : "test",
      timestamp: incident ? (incident.clearedAt ?? incident.since) : isoTime(now),
      text: plainText([wording]),
      data: incident ?? {},
    });
    const seconds = String(Math.floor(now / SECOND_MS));
    const { ok, status } = await postJson(url, body, {
      "webhook-id": id,
      "webhook-timestamp": seconds,
      "webhook-signature": webhookSignature(secret, id, seconds, body),
    });
    // Not the body: showing it would let the console read any page that the broker can reach.
    if (!ok) throw new SendError(`HTTP ${status}.`);
  },
};
