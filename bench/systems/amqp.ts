import amqp, { type Channel, type ChannelModel, type Message } from "amqplib";
import { fieldsOf, ROUTING_KEY } from "../message.ts";
import type { Open, Run } from "../system.ts";

/** With one message to a publish, this is a third faster than a prefetch of 32. */
const SINGLE_PREFETCH = 300;

export function dial(url: string): Promise<ChannelModel> {
  return amqp.connect(url, { noDelay: true });
}

/** One cumulative ack for all that arrived in a turn of the event loop. AMQP does not answer it. */
async function consume(channel: Channel, run: Run): Promise<void> {
  let arrived: Message[] = [];
  const flush = async (): Promise<void> => {
    const messages = arrived;
    arrived = [];
    await run.handle(messages.map(({ content }) => content.toString()));
    channel.ack(messages.at(-1) as Message, true);
    run.acked(messages.length);
  };
  await channel.prefetch(run.size === 1 ? SINGLE_PREFETCH : run.take);
  await channel.consume(run.name, (message: Message | null) => {
    if (message && arrived.push(message) === 1) setImmediate(() => flush().catch(run.fail));
  });
}

/** One amqplib program, which drives RabbitMQ and GlassMQ alike: a quorum queue behind a direct exchange. */
export function overAmqp(url: string): Open {
  return async (run) => {
    const producer = (await dial(url)).on("error", run.fail);
    const consumer = (await dial(url)).on("error", run.fail);
    const out = (await producer.createConfirmChannel()).on("error", run.fail);
    await out.assertExchange(run.name, "direct");
    await out.assertQueue(run.name, { durable: true, arguments: { "x-queue-type": "quorum" } });
    await out.bindQueue(run.name, run.name, ROUTING_KEY);
    for (let index = 0; index < run.consumers; index++)
      await consume((await consumer.createChannel()).on("error", run.fail), run);
    return {
      publish: (bodies: string[]): Promise<void> =>
        new Promise((resolve, reject) => {
          let left = bodies.length;
          const confirm = (error: unknown): unknown => (error ? reject(error) : --left === 0 && resolve());
          for (const body of bodies) {
            const { key: messageId, headers, routingKey } = fieldsOf(body);
            out.publish(run.name, routingKey, Buffer.from(body), { persistent: true, messageId, headers }, confirm);
          }
        }),
      close: (): Promise<unknown> => Promise.all([producer.close(), consumer.close()]),
    };
  };
}
