import amqp, { type Channel, type ChannelModel, type Message } from "amqplib";
import { fieldsOf, ROUTING_KEY } from "../message.ts";
import type { Open, Trial } from "../system.ts";

/** With one message to a publish, this is a third faster than a prefetch of 32. */
const SINGLE_PREFETCH = 300;

export function dial(url: string): Promise<ChannelModel> {
  return amqp.connect(url, { noDelay: true });
}

/** One cumulative ack for all that arrived in a turn of the event loop. AMQP does not answer it. */
async function consume(channel: Channel, trial: Trial): Promise<void> {
  let arrived: Message[] = [];
  const flush = async (): Promise<void> => {
    const messages = arrived;
    arrived = [];
    await trial.handle(messages.map(({ content }) => content.toString()));
    channel.ack(messages.at(-1) as Message, true);
    trial.acked(messages.length);
  };
  await channel.prefetch(trial.size === 1 ? SINGLE_PREFETCH : trial.take);
  await channel.consume(trial.name, (message: Message | null) => {
    if (message && arrived.push(message) === 1) setImmediate(() => flush().catch(trial.fail));
  });
}

/** One amqplib program, which drives RabbitMQ and GlassMQ alike: a quorum queue behind a direct exchange. */
export function overAmqp(url: string): Open {
  return async (trial) => {
    const producer = (await dial(url)).on("error", trial.fail);
    const consumer = (await dial(url)).on("error", trial.fail);
    const out = (await producer.createConfirmChannel()).on("error", trial.fail);
    await out.assertExchange(trial.name, "direct");
    await out.assertQueue(trial.name, { durable: true, arguments: { "x-queue-type": "quorum" } });
    await out.bindQueue(trial.name, trial.name, ROUTING_KEY);
    for (let index = 0; index < trial.consumers; index++)
      await consume((await consumer.createChannel()).on("error", trial.fail), trial);
    return {
      publish: (bodies: string[]): Promise<void> =>
        new Promise((resolve, reject) => {
          let left = bodies.length;
          const confirm = (error: unknown): unknown => (error ? reject(error) : --left === 0 && resolve());
          for (const body of bodies) {
            const { key: messageId, headers, routingKey } = fieldsOf(body);
            out.publish(trial.name, routingKey, Buffer.from(body), { persistent: true, messageId, headers }, confirm);
          }
        }),
      close: (): Promise<unknown> => Promise.all([producer.close(), consumer.close()]),
    };
  };
}
