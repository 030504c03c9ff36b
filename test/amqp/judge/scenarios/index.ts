import type { Scenario } from "../run.ts";
import { connections } from "./connections.ts";
import { consuming } from "./consuming.ts";
import { corners } from "./corners.ts";
import { deadLetters } from "./dead-letters.ts";
import { exchanges } from "./exchanges.ts";
import { publishing } from "./publishing.ts";
import { queues } from "./queues.ts";
import { randomSequence } from "./random.ts";
import { streams } from "./streams.ts";

export const randomSequences = (seeds: number[], steps: number): Record<string, Scenario> =>
  Object.fromEntries(seeds.map((seed) => [`random operations with seed ${seed}`, randomSequence(seed, steps)]));

/** Each set has a file of RabbitMQ's answers in `recorded/`. */
export const SCENARIO_SETS: Record<string, Record<string, Scenario>> = {
  connections,
  exchanges,
  queues,
  publishing,
  consuming,
  "dead-letters": deadLetters,
  streams,
  corners,
  random: randomSequences([1, 2, 3], 120),
};
