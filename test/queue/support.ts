import { afterAll, beforeAll } from "vitest";
import type { Broker } from "../../broker/broker.ts";
import type { BrokerOptions } from "../../broker/ground/ground.ts";
import { type TestBroker, testBroker, unique } from "../support/broker.ts";

/** One broker for all the tests of a file. */
export function sharedBroker(options: Partial<BrokerOptions> = {}) {
  const mq = {} as TestBroker & { topicWith(settings?: object, group?: string): Promise<string> };
  beforeAll(async () => {
    Object.assign(mq, await testBroker(options));
    mq.topicWith = async (settings = {}, group = "g") => {
      const topic = unique();
      await mq.putGroup(topic, group, settings);
      return topic;
    };
  });
  afterAll(() => mq.stop());
  return mq;
}

export const bodies = (deliveries: any[]) => deliveries.map((delivery) => delivery.data);

export const texts = (count: number, fields: object = {}) =>
  Array.from({ length: count }, (_, index) => ({ data: String(index), ...fields }));

/** Counts with every state that is not given at zero. */
export const only = (counts: object) => ({
  scheduled: 0,
  pending: 0,
  processing: 0,
  retrying: 0,
  succeeded: 0,
  dead: 0,
  cancelled: 0,
  ...counts,
});

export const waitingOn = (broker: Broker, topic: string) =>
  broker.engine.waiters.waiting().find((waiters) => waiters.topic.name === topic)?.pulls.size ?? 0;
