import { randomBytes, randomUUID } from "node:crypto";
import { MINUTE_MS } from "../../contract/limits.ts";
import type { Call } from "../ground/call.ts";
import type { GroupSettings, SubscribeOptions } from "../ground/interfaces.ts";
import { groupPath } from "../ground/paths.ts";

const LEAVE_MS = 2000;

export interface BroadcastOptions<Data = unknown> extends Omit<SubscribeOptions<Data>, "group" | "create"> {
  /** How the name of this instance's group begins. Default `broadcast`. */
  name?: string;
  create?: GroupSettings;
}

/** A group for this instance alone. It outlasts a broker restart, and goes by itself once the instance is gone. */
export function ownGroup<Data>({ name, create, ...options }: BroadcastOptions<Data>): SubscribeOptions<Data> {
  const { from = "latest", expiresAfterMs = 5 * MINUTE_MS } = create ?? {};
  return {
    ...options,
    group: `${name ?? "broadcast"}-${randomBytes(6).toString("hex")}`,
    create: { ...create, from, expiresAfterMs },
  };
}

/**
 * Gives such a group a filter that nothing matches, so that no later publisher waits for it. Deleting it would take its
 * last results and its dead letters along.
 */
export function leaving({ topic, group, create }: SubscribeOptions<unknown>): Call {
  const { expiresAfterMs } = create as GroupSettings;
  const body = JSON.stringify({ filter: { routingKeys: [randomUUID()] }, expiresAfterMs });
  return { method: "PUT", path: groupPath(topic, group), body, signal: AbortSignal.timeout(LEAVE_MS) };
}
