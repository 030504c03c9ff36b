import assert from "node:assert";
import { startRabbitMq } from "../rabbitmq.ts";
import { writeRecordings } from "./recordings.ts";
import { Run } from "./run.ts";
import { SCENARIO_SETS } from "./scenarios/index.ts";

// Records RabbitMQ's answers for the sets that the arguments name, or for all.
const sets = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIO_SETS);
const rabbitMq = await startRabbitMq();
for (const set of sets) {
  const played = Object.entries(SCENARIO_SETS[set]!).map(async ([name, scenario]) => {
    const [first, second] = await Promise.all([new Run(rabbitMq).play(scenario), new Run(rabbitMq).play(scenario)]);
    try {
      assert.deepStrictEqual(first, second);
    } catch (error) {
      console.error(`RabbitMQ's answers vary in "${name}": ${(error as Error).message}`);
      process.exitCode = 1;
    }
    return [name, first] as const;
  });
  writeRecordings(set, new Map(await Promise.all(played)));
  console.log(`Recorded ${set}.`);
}
await rabbitMq.stop();
