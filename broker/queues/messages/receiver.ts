import type { FieldTable } from "../../../domain/amqp/field-table.ts";
import type { Subscriber } from "../../engine/waiting/subscription.ts";
import type { DeliveredMessage } from "./delivered.ts";

export interface ConsumerTerms {
  queue: string;
  noAck: boolean;
  exclusive: boolean;
  /** 0 is no limit. */
  prefetch: number;
  arguments: FieldTable;
}

/** A consumer's side in its door. */
export interface Receiver extends Omit<Subscriber, "receive"> {
  receive(message: DeliveredMessage): void;
  /** Nothing follows it. */
  queueDeleted(): void;
}

/** A consumer's side in the broker. */
export interface Consumer {
  readonly queue: string;
  /** Call it to begin, and whenever the receiver may have more room. */
  wake(): void;
  /** The receiver gets nothing after it has resolved. */
  stop(): Promise<void>;
  /** Stops it, and gives up its place among its queue's consumers. */
  remove(): Promise<void>;
}
