import { onTestFinished } from "vitest";
import { type Delivery, InMemoryQueue } from "../../client/index.ts";
import { eventually, type TestBroker, unique } from "../support/broker.ts";
import { testClient } from "./support.ts";

export const group = "service";

/** The two implementations that the contract tests run against, each behind the same few calls. */
export function bothQueues(broker: TestBroker) {
  const overHttp = () => ({
    mq: testClient(broker.url),
    advance: (ms: number) => broker.advance(ms, "timers", "schedules"),
    async deadErrors(topic: string): Promise<string[]> {
      const { deliveries } = await broker.get(`/deliveries?topic=${topic}&state=dead`);
      const messages = await Promise.all(deliveries.map(({ id }: any) => broker.get(`/messages/${id}`)));
      return messages.map((message) => message.deliveries[0].history.findLast((event: any) => event.error).error);
    },
  });
  const inMemory = () => {
    const mq = new InMemoryQueue();
    onTestFinished(() => mq.close(0));
    return {
      mq,
      advance: (ms: number) => mq.advance(ms),
      deadErrors: async (topic: string) => mq.deadLetters(topic, group).map(({ error }) => error!),
    };
  };
  return Object.entries({ GlassMQ: overHttp, InMemoryQueue: inMemory }).map(([name, open]) => {
    async function collecting(options: object = {}, { mq, ...rest } = open(), topic = unique()) {
      const seen: Delivery<any>[] = [];
      await mq.subscribe({ topic, group, ...options }, (delivery) => seen.push(delivery));
      const received = (count: number) => eventually(() => seen.length >= count && seen);
      return { mq, ...rest, topic, received };
    }
    return { name, open, collecting };
  });
}
