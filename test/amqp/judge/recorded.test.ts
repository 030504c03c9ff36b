import { afterAll, beforeAll, describe, test } from "vitest";
import { type AmqpBroker, amqpBroker } from "../support.ts";
import { readRecordings } from "./recordings.ts";
import { Run } from "./run.ts";
import { SCENARIO_SETS } from "./scenarios/index.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

describe.concurrent.each(Object.entries(SCENARIO_SETS))("as RabbitMQ answered: %s", (set, scenarios) => {
  const recordings = readRecordings(set);
  test.for(Object.entries(scenarios))("%s", async ([name, scenario], { expect }) => {
    expect(await new Run(mq).play(scenario)).toEqual(recordings.get(name));
  });
});
