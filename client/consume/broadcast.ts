import { randomBytes } from "node:crypto";
import { MINUTE_MS } from "../../contract/limits.ts";
import type { GroupSettings, SubscribeOptions } from "../ground/interfaces.ts";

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
