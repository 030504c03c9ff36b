/** What AMQP consumers would take at once. RabbitMQ hands that over before a queue's length or TTL counts. */
export interface Demand {
  /** How many deliveries of a group this node's subscriptions have room for. */
  of(groupId: number): number;
  /** Whether there are other nodes, whose consumers this one does not know. */
  mayBeElsewhere(): boolean;
}
