import { afterAll, beforeAll, describe, test } from "vitest";
import { startRabbitMq } from "../rabbitmq.ts";
import { type AmqpBroker, amqpBroker } from "../support.ts";
import { readRecordings } from "./recordings.ts";
import { Run } from "./run.ts";
import { randomSequences, SCENARIO_SETS } from "./scenarios/index.ts";

const FIRST_SEED = Number(process.env.GLASSMQ_TEST_SEED ?? 100);
const SEEDS = Array.from({ length: 15 }, (_, index) => FIRST_SEED + index);

let mq: AmqpBroker;
let rabbitMq: Awaited<ReturnType<typeof startRabbitMq>>;
beforeAll(async () => {
  [mq, rabbitMq] = [await amqpBroker(), await startRabbitMq()];
}, 180_000);
afterAll(() => Promise.all([mq?.stop(), rabbitMq?.stop()]));

describe.concurrent.each(Object.entries(SCENARIO_SETS))("RabbitMQ still answers as recorded: %s", (set, scenarios) => {
  test.for(Object.entries(scenarios))("%s", async ([name, scenario], { expect }) => {
    expect(await new Run(rabbitMq).play(scenario)).toEqual(readRecordings(set).get(name));
  });
});

describe.concurrent("both servers answer alike", { timeout: 240_000 }, () => {
  test.for(Object.entries(randomSequences(SEEDS, 300)))("%s", async ([, scenario], { expect }) => {
    const [ours, theirs] = await Promise.all([new Run(mq).play(scenario), new Run(rabbitMq).play(scenario)]);
    expect(ours).toEqual(theirs);
  });
});
