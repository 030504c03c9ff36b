import type { QueueType } from "../../contract/amqp.ts";

/** What a queue's arguments and policy ask for, where a group's settings cannot say it. */
export interface QueueRules {
  policy: string | null;
  deadLetter: { exchange: string; routingKey: string | null } | null;
  maxPriority: number;
  /** Of the bodies that are ready, or that a stream keeps. */
  maxBytes: number | null;
  /** A maximum length of 0: only a consumer that is waiting gets anything. */
  keepsNothing: boolean;
  /** What it refuses for being full goes to the dead-letter exchange. */
  deadLettersRefused: boolean;
  singleActiveConsumer: boolean;
  /** How long a stream keeps a message. */
  maxAgeMs: number | null;
}

/** A queue as it was declared. A group that has one gets only what is routed to it. */
export interface QueueDefinition {
  type: QueueType;
  durable: boolean;
  autoDelete: boolean;
  /** See `packTable`. */
  arguments: string;
  /** The id of the connection that an exclusive queue belongs to. */
  owner: string | null;
  /** The actor that declared a temporary queue, and so may delete it. Null for a queue that lasts. */
  temporaryFor: string | null;
  rules: QueueRules;
}

/** A stream queue is no group. Its log is a partition, like those of a topic that is a stream. */
export interface StreamQueue extends QueueDefinition {
  name: string;
  partition: number;
}

/** Stream queues file their partitions under the negative of their topic's id, apart from the topic's own. */
export function partitionOf(topicId: number, { partition }: StreamQueue): { topicId: number; partition: number } {
  return { topicId: -topicId, partition };
}

/** A quorum queue knows only normal and high. */
export function priorityIn({ type, rules }: QueueDefinition, priority: number): number {
  return type === "quorum" ? Number(priority > 4) : Math.min(priority, rules.maxPriority);
}
