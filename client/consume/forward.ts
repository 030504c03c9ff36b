import { createHash } from "node:crypto";
import { LIMITS } from "../../contract/limits.ts";
import type { ORIGIN_HEADERS } from "../../contract/messages.ts";
import type { NewMessage } from "../ground/interfaces.ts";
import type { Leased } from "./channel.ts";
import { storedBody } from "./decode.ts";
import { dead } from "./verdict.ts";

// The contract's own object comes with zod; its type keeps this one the same.
const ORIGIN: typeof ORIGIN_HEADERS = {
  id: "glassmq-origin-id",
  topic: "glassmq-origin-topic",
  group: "glassmq-origin-group",
  reason: "glassmq-reason",
  hops: "glassmq-hops",
};

/** The copy that a `forward` publishes. Its `dedupKey` makes a crash between the publish and the ack harmless. */
export function forwardedCopy(leased: Leased, changes: Partial<NewMessage>): NewMessage {
  const { id, topic, group, generation, publishedAt, contentType, key, routingKey, orderKey } = leased;
  const hops = (Number(leased.headers?.[ORIGIN.hops]) || 0) + 1;
  if (hops > LIMITS.deadLetterHops) throw dead(`Forwarded ${LIMITS.deadLetterHops} times already; is there a loop?`);
  const origin = createHash("sha256").update(`${id} ${publishedAt} ${generation} ${group}`).digest("base64url");
  return {
    data: storedBody(leased),
    contentType: "data" in changes ? undefined : contentType,
    key,
    routingKey,
    orderKey,
    dedupKey: `forward:${origin}`,
    ...changes,
    headers: {
      ...leased.headers,
      ...changes.headers,
      [ORIGIN.id]: id,
      [ORIGIN.topic]: topic,
      [ORIGIN.group]: group,
      [ORIGIN.reason]: "forwarded",
      [ORIGIN.hops]: String(hops),
    },
  };
}
