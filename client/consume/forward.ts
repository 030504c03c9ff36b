import { createHash } from "node:crypto";
import { LIMITS } from "../../contract/limits.ts";
import { ORIGIN_HEADERS } from "../../contract/links.ts";
import type { NewMessage } from "../ground/interfaces.ts";
import type { Leased } from "./channel.ts";
import { storedBody } from "./decode.ts";
import { dead } from "./verdict.ts";

/** The copy that a `forward` publishes. Its `dedupKey` makes a crash between the publish and the ack harmless. */
export function forwardedCopy(leased: Leased, changes: Partial<NewMessage>): NewMessage {
  const { id, topic, group, generation, publishedAt, contentType, key, routingKey, orderKey, priority, fairKey } =
    leased;
  const hops = (Number(leased.headers?.[ORIGIN_HEADERS.hops]) || 0) + 1;
  if (hops > LIMITS.deadLetterHops) throw dead(`Forwarded ${LIMITS.deadLetterHops} times already; is there a loop?`);
  const origin = createHash("sha256").update(`${id} ${publishedAt} ${generation} ${group}`).digest("base64url");
  return {
    data: storedBody(leased),
    contentType: "data" in changes ? undefined : contentType,
    key,
    routingKey,
    orderKey,
    priority,
    fairKey,
    dedupKey: `forward:${origin}`,
    ...changes,
    headers: {
      ...leased.headers,
      ...changes.headers,
      [ORIGIN_HEADERS.id]: id,
      [ORIGIN_HEADERS.topic]: topic,
      [ORIGIN_HEADERS.group]: group,
      [ORIGIN_HEADERS.reason]: "forwarded",
      [ORIGIN_HEADERS.hops]: String(hops),
    },
  };
}
