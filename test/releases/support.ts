import { beforeEach } from "vitest";
import { HOUR_MS } from "../../contract/limits.ts";
import { watchRoutes } from "../../contract/routes/watch.ts";
import { sharedBroker } from "../queue/support.ts";
import { groupPath } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { publishMany } from "../support/traffic.ts";

export interface Traffic {
  /** Messages in each step. */
  count?: number;
  stepSeconds?: number;
  /** Those that pull. */
  groups?: string[];
  version?: string;
  /** The error for the nth delivery of a step. */
  fail?(index: number): string | false;
  outcome?: "retry" | "dead";
  /** Runs after each step, with the seconds played so far. */
  each?(seconds: number): unknown;
}

/** A broker on a clock that moves only as traffic is played. */
export function watchedBroker() {
  const clock = new StoppedClock();
  const mq = sharedBroker({ clock, manualUpkeep: true });
  beforeEach(() => clock.advance(2 * HOUR_MS - (clock.now() % HOUR_MS)));
  const pass = (ms: number) => mq.advance(ms, "timers", "consumers", "ledger", "charts", "roll-up", "episodes");

  async function consume(topic: string, group: string, { version, fail, outcome = "retry" }: Traffic) {
    const acks = (await mq.pull(topic, group, { version })).map(({ receipt }, index) => {
      const error = fail?.(index);
      return error
        ? { receipt, outcome, error, delayMs: outcome === "retry" ? 1000 * HOUR_MS : undefined }
        : { receipt, outcome: "success" };
    });
    if (acks.length > 0) await mq.post(`${groupPath(topic, group)}/ack`, { acks });
  }

  return {
    mq,
    clock,
    pass,
    async play(topic: string, seconds: number, traffic: Traffic = {}) {
      const { count = 50, stepSeconds = 5, groups = ["g"], each } = traffic;
      for (let played = stepSeconds; played <= seconds; played += stepSeconds) {
        await publishMany(mq, topic, count);
        await Promise.all(groups.map((group) => consume(topic, group, traffic)));
        await pass(stepSeconds * 1000);
        await each?.(played);
      }
    },
    async mark(topic: string, name = "1.8", rest: object = {}) {
      return (await mq.post("/releases", { name, topics: [topic], ...rest })).id as string;
    },
    release: async (id: string) => watchRoutes.getRelease.response.parse(await mq.get(`/releases/${id}`)),
    attention: async (topic: string) =>
      watchRoutes.getOverview.response.parse(await mq.get(`/overview?topic=${topic}`)).attention,
    episodes: async (query: string) =>
      watchRoutes.listEpisodes.response.parse(await mq.get(`/episodes?${query}`)).episodes,
  };
}
