import { randomUUID } from "node:crypto";
import { type Entries, listBody } from "../ground/batcher.ts";
import type { Call } from "../ground/call.ts";
import type { Delivery, SubscribeOptions } from "../ground/interfaces.ts";
import { groupPath } from "../ground/paths.ts";
import type { Connection } from "../http/connection.ts";
import type { StoredMessage } from "./decode.ts";

export type Leased = StoredMessage & Pick<Delivery, "group" | "attempt" | "generation"> & { receipt: string };

export interface Pulled {
  deliveries: Leased[];
  leaseMs: number;
}

export interface Ack {
  receipt: string;
  outcome: "success" | "retry" | "dead" | "release";
  error?: string;
  cause?: string;
  delayMs?: number;
  pauseMs?: number;
  result?: unknown;
}

export interface Extension {
  receipts: string[];
  leaseMs: number;
}

export interface Results {
  results: { status: string; detail?: string }[];
}

/** A subscription's calls to its group. The first pull creates the group, and does not wait. */
export interface Channel {
  pull(max: number, stop: AbortSignal): Promise<Pulled>;
  /** Each entry is an `Ack`. */
  ack(acks: Entries[], stopRetrying?: AbortSignal): Promise<Results>;
  extend(receipts: string[], leaseMs: number, progress?: unknown[]): Promise<Results>;
  /** Has another thread keep these leases, and no others, for at most `forMs`. */
  extendInThread(extensions: Extension[], everyMs: number, forMs: number): void;
}

export interface ConsumerName {
  consumer: string;
  version: string | undefined;
}

const BUSY_WAIT_MS = 250;
const IDLE_WAIT_MS = 20_000;
const LEAST_FAIL_OVER_MS = 1000;

export function httpChannel(
  connection: Connection,
  { topic, group, leaseMs, create }: SubscribeOptions<unknown>,
  name: ConsumerName,
): Channel {
  const path = groupPath(topic, group);
  const channelId = randomUUID();
  const extension = (receipts: string[], leaseMs: number, progress?: unknown[]): Call => ({
    method: "POST",
    path: `${path}/extend`,
    body: JSON.stringify({ receipts, leaseMs, progress }),
    failOverMs: Math.max(Math.ceil(leaseMs / 8), LEAST_FAIL_OVER_MS),
  });
  let waitMs = 0;
  return {
    async pull(max: number, stop: AbortSignal): Promise<Pulled> {
      // A proxy may drop an answer that crosses a hang-up, and its deliveries would lose an attempt. So a busy group
      // is pulled with a short wait, which stop() lets finish.
      const hangUp = waitMs === IDLE_WAIT_MS ? stop : undefined;
      const body = JSON.stringify({ max, waitMs, leaseMs, create, ...name });
      const pulled = await connection.send<Pulled>({ method: "POST", path: `${path}/pull`, body, waitMs, hangUp });
      waitMs = pulled.deliveries.length > 0 || waitMs === 0 ? BUSY_WAIT_MS : IDLE_WAIT_MS;
      return pulled;
    },
    ack: (acks, stopRetrying) =>
      connection.persist({ method: "POST", path: `${path}/ack`, body: listBody("acks", acks), stopRetrying }),
    extend: (receipts, leaseMs, progress) => connection.send(extension(receipts, leaseMs, progress)),
    extendInThread(extensions: Extension[], everyMs: number, forMs: number): void {
      const calls = extensions.map(({ receipts, leaseMs }) => extension(receipts, leaseMs));
      connection.repeatInThread(channelId, calls, everyMs, forMs);
    },
  };
}
