import amqp, { type ConsumeMessage } from "amqplib";
import { onTestFinished } from "vitest";
import { AmqpListener, type ListenOptions } from "../../amqp/listener.ts";
import type { Broker } from "../../broker/broker.ts";
import { eventually, TOKEN, testBroker, unique } from "../support/broker.ts";

async function listen(broker: Broker, tls?: ListenOptions["tls"]) {
  const listener = new AmqpListener(broker);
  const port = await listener.listen({ host: "127.0.0.1", port: 0, tls });
  const login = (virtualHost: string, password = TOKEN) => ({ port, username: "guest", password, virtualHost });
  return { listener, port, username: "guest", password: TOKEN, login };
}

/** A broker with a database of its own, and its AMQP port. */
export async function amqpBroker(options?: Parameters<typeof testBroker>[0]) {
  const mq = await testBroker(options);
  const listeners: AmqpListener[] = [];
  const open = async (broker: Broker, tls?: ListenOptions["tls"]) => {
    const door = await listen(broker, tls);
    listeners.push(door.listener);
    return door;
  };
  return {
    ...mq,
    ...(await open(mq.broker)),
    /** Another port of the same node. */
    addPort: (tls?: ListenOptions["tls"]) => open(mq.broker, tls),
    async addNode(own?: Parameters<typeof mq.addNode>[0]) {
      const node = await mq.addNode(own);
      return { ...node, ...(await open(node.broker)) };
    },
    async stop() {
      await Promise.all(listeners.map((listener) => listener.stop()));
      await mq.stop();
    },
  };
}

export type AmqpBroker = Awaited<ReturnType<typeof amqpBroker>>;

/** An amqplib connection with a confirm channel. It is closed when the test ends. */
export async function connect({ port }: { port: number }, vhost: string, password = TOKEN, options: object = {}) {
  const connection = await amqp.connect({ hostname: "127.0.0.1", port, username: "shop", password, vhost }, options);
  const errors: (Error & { code?: number })[] = [];
  connection.on("error", (error) => errors.push(error));
  const closed = new Promise<Error | undefined>((resolve) => connection.once("close", resolve));
  onTestFinished(() => connection.close().catch(() => {}));
  const openChannel = async () => (await connection.createConfirmChannel()).on("error", (error) => errors.push(error));
  const channel = await openChannel();
  return {
    connection,
    channel,
    openChannel,
    errors,
    closed,
    /** As when the client's process is killed. */
    cut: () => (connection.connection as any).stream.destroy(new Error("cut")),
    async send(queue: string, ...bodies: string[]) {
      for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body));
      await channel.waitForConfirms();
    },
    async consume(queue: string, consumeOptions?: amqp.Options.Consume) {
      const messages: ConsumeMessage[] = [];
      let isCancelled = false;
      const receive = (message: ConsumeMessage | null) => {
        if (message) messages.push(message);
        else isCancelled = true;
      };
      await channel.consume(queue, receive, consumeOptions);
      return {
        messages,
        cancelled: () => eventually(() => isCancelled),
        /** All that have come, once there are this many. */
        received: (count: number) =>
          eventually(() => messages.length >= count && [...messages]) as Promise<ConsumeMessage[]>,
      };
    },
  };
}

export const bodiesOf = (messages: readonly { content: Buffer }[]) => messages.map(({ content }) => content.toString());

/** A connection to a new topic that has these queues. */
export async function openTopic(mq: AmqpBroker, queues: string[]) {
  const topic = unique();
  const client = await connect(mq, topic, undefined, {
    clientProperties: { connection_name: "stock", app_version: "1.2" },
  });
  for (const queue of queues) await client.channel.assertQueue(queue);
  return { ...client, topic, path: `/topics/${topic}` };
}
