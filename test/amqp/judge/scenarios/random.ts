import { seededRandom } from "../../../../chaos/random.ts";
import type { Channel, Scenario } from "../run.ts";

const KEYS = ["a", "b", "a.b", "b.a.c"];
const PATTERNS = [...KEYS, "#", "*", "a.*", "#.c"];
const EXCHANGES = ["direct", "topic", "fanout", "headers"];

/** Only `q0` dead-letters, so no two queues race for a place in `dead`. */
const QUEUES: Record<string, object> = {
  q0: { "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead", "x-max-length": 4 },
  q1: { "x-max-priority": 2 },
  q2: { "x-max-length": 3, "x-overflow": "reject-publish" },
  dead: {},
};

/** Each queue has a channel and at most one consumer, which leaves a server no choice in what it answers. */
export function randomSequence(seed: number, steps: number): Scenario {
  return async (run) => {
    const random = seededRandom(seed, "amqp");
    const pick = <Item>(items: readonly Item[]) => items[random(items.length)]!;
    const headers = () => ({ [pick(["h", "i"])]: random(2), [pick(["h", "j"])]: random(2) });
    const binding = (routingKey = pick(PATTERNS)) => ({
      routingKey,
      arguments: random(2) ? {} : { "x-match": pick(["any", "all"]), ...headers() },
    });
    const admin = await run.channel();
    const publisher = await run.channel();
    await publisher.call("confirm.select");
    const transactor = await run.connection().channel();
    const readers = new Map<string, Channel>();
    for (const [queue, args] of Object.entries(QUEUES)) {
      await admin.declare(queue, args);
      readers.set(queue, await run.connection().channel());
    }
    for (const type of EXCHANGES) await admin.exchange(type, type);
    // Never the same tag twice: RabbitMQ would credit the new consumer with answers to the old one's deliveries.
    const consumed = new Map<Channel, string>();
    const bound: object[] = [];

    for (let step = 0; step < steps; step++) {
      const [queue, reader] = pick([...readers]);
      const exchange = pick(EXCHANGES);
      if (!reader.isOpen) {
        consumed.delete(reader);
        reader.messages.length = 0;
        await reader.open();
      }
      /** Mostly one that it holds, and now and then one that it has answered or never got. */
      const answer = (send: (tag: number, multiple: boolean) => void) => {
        const index = random(reader.messages.length + 1) - 1;
        const multiple = random(3) === 0;
        if (reader.messages.length === 0) return random(8) === 0 && send(1, multiple);
        const at = Math.max(index, 0);
        send(reader.messages[at]!.deliveryTag, multiple);
        reader.messages.splice(multiple ? 0 : at, multiple ? at + 1 : 1);
      };
      const publish = (to: string, key: string) => {
        const properties = { priority: random(4), headers: headers() };
        publisher.publish(to, key, `m${step}`, properties, { mandatory: random(2) === 0 });
      };
      const actions: [number, () => unknown][] = [
        [10, () => publish("", queue)],
        [10, () => publish(exchange, pick(KEYS))],
        [3, () => admin.call("queue.bind", bound[bound.push({ queue, exchange, ...binding() }) - 1])],
        [1, () => bound.length > 0 && admin.call("queue.unbind", pick(bound))],
        [1, () => admin.call("exchange.bind", { source: exchange, destination: pick(EXCHANGES), ...binding() })],
        [6, () => reader.get(queue)],
        [5, () => answer((tag, multiple) => reader.ack(tag, multiple))],
        [4, () => answer((tag) => reader.nack(tag, true))],
        [3, () => answer((tag) => reader.nack(tag, false))],
        [2, () => admin.check(queue)],
        [1, () => reader.close()],
        [1, () => reader.get(queue, true).then(({ body }) => body && reader.messages.pop())],
        [1, () => admin.call("exchange.delete", { exchange }).then(() => admin.exchange(exchange, exchange))],
        [
          2,
          async () => {
            await transactor.open().then(() => transactor.call("tx.select"));
            for (const part of "ab") transactor.publish("", queue, `m${step}${part}`);
            await transactor.call(pick(["tx.commit", "tx.commit", "tx.rollback"] as const));
          },
        ],
        [1, () => admin.call("queue.purge", { queue })],
        [
          1,
          async () => {
            const { name } = await admin.call("queue.delete", { queue, ifEmpty: true });
            await admin.declare(queue, QUEUES[queue]);
            await run.settle();
            // RabbitMQ has lost a message of the new queue after a late answer to a delivery of the old one.
            if (name === "queue.delete-ok") await reader.close();
          },
        ],
        [
          3,
          async () => {
            const consumerTag = consumed.get(reader);
            if (consumed.delete(reader)) return reader.call("basic.cancel", { consumerTag });
            consumed.set(reader, `t${step}`);
            await reader.qos(random(3));
            return reader.consume(queue, `t${step}`);
          },
        ],
      ];
      await pick(actions.flatMap(([share, action]) => Array(share).fill(action)))();
      await run.settle();
    }
    for (const queue of readers.keys()) await admin.drain(queue);
  };
}
