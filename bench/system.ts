/** How a workload drives a queue. Producers either await each publish, or keep a pace whatever the answers. */
export interface Shape {
  producers?: number;
  /** Publish calls a second, instead of producers. */
  perSecond?: number;
  /** Messages in one publish. */
  size: number;
  consumers: number;
  /** The most that a consumer takes at once. */
  take: number;
}

/** One measurement, as a system sees it. */
export interface Trial extends Shape {
  /** Of the queue. */
  name: string;
  /** A consumer awaits this, acknowledges, and then calls `acked`. */
  handle(bodies: string[]): Promise<void> | undefined;
  acked(count: number): void;
  fail(error: unknown): void;
}

export interface Connection {
  /** Resolves once the messages are durable. */
  publish(bodies: string[]): Promise<unknown>;
  close(): Promise<unknown>;
}

/** Creates the queue and starts the consumers. */
export type Open = (trial: Trial) => Promise<Connection>;

/** A private copy of a queue server. */
export interface System {
  version: string;
  open: Open;
  stop(): Promise<void>;
}

/** Thrown by a system whose programs are not installed. */
export class Unavailable extends Error {}

export const SHAPES = {
  batch: { producers: 4, size: 100, consumers: 4, take: 100 },
  single: { producers: 32, size: 1, consumers: 4, take: 32 },
  latency: { perSecond: 200, size: 1, consumers: 4, take: 32 },
} satisfies Record<string, Shape>;
