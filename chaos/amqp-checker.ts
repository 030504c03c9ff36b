import type { Violation } from "./checker.ts";
import type { CountsByGroup } from "./ledger.ts";

/** What AMQP clients saw. A body is `PRODUCER.NUMBER`, and a producer's numbers rise. */
export interface AmqpLedger {
  queues: string[];
  /** The queue with a single active consumer. */
  orderedQueue: string;
  /** How often each body was sent. AMQP cannot tell a repeat from a new message, so each may have been stored. */
  sent: Map<string, number>;
  confirmed: Set<string>;
  delivered: { queue: string; connection: number; body: string; redelivered: boolean }[];
}

function* judgeOrder({ orderedQueue, sent, delivered }: AmqpLedger): Generator<Violation> {
  const latest = new Map<string, number>();
  for (const { queue, connection, body, redelivered } of delivered) {
    if (queue !== orderedQueue || redelivered || sent.get(body) !== 1) continue;
    const [producer, number = 0] = body.split(".").map(Number);
    const key = `${connection} ${producer}`;
    if (number < (latest.get(key) ?? 0))
      yield { kind: "out of order", detail: `AMQP message ${body} was overtaken in ${queue}` };
    latest.set(key, number);
  }
}

function* judgeQueue(
  { sent, confirmed, delivered }: AmqpLedger,
  queue: string,
  counts: Record<string, number>,
): Generator<Violation> {
  const asNew = new Map<string, number>();
  for (const { body, redelivered } of delivered.filter((one) => one.queue === queue)) {
    asNew.set(body, (asNew.get(body) ?? 0) + Number(!redelivered));
  }
  for (const body of confirmed) {
    if (!asNew.has(body))
      yield { kind: "lost", detail: `AMQP message ${body} was confirmed and never reached ${queue}` };
  }
  for (const [body, times] of asNew) {
    if (!sent.has(body)) yield { kind: "altered", detail: `${queue} delivered an AMQP message that nobody sent` };
    else if (times > (sent.get(body) ?? 0)) {
      yield {
        kind: "came back",
        detail: `AMQP message ${body} came again in ${queue}, and was not marked as redelivered`,
      };
    }
  }
  const most = [...sent.values()].reduce((sum, times) => sum + times, 0);
  for (const [state, count] of Object.entries({ succeeded: 0, ...counts })) {
    if (state === "succeeded" ? count >= confirmed.size && count <= most : count === 0) continue;
    yield { kind: "wrong count", detail: `${state} is ${count} in ${queue} after ${confirmed.size} AMQP messages` };
  }
}

/** Compares what was confirmed and delivered, once traffic has ended. */
export function findAmqpViolations(ledger: AmqpLedger, counts: CountsByGroup): Violation[] {
  return [
    ...ledger.queues.flatMap((queue) => [...judgeQueue(ledger, queue, counts[queue] ?? {})]),
    ...judgeOrder(ledger),
  ];
}
