import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Bench } from "../bench.ts";
import type { FloodCounts, FloodPlan } from "../flooder.ts";
import { loops } from "../loops.ts";
import { SHAPES } from "../system.ts";
import { refreshPage, renderPage } from "../systems/console-page.ts";
import type { Glass } from "../systems/glassmq.ts";
import { groupPath } from "../systems/http.ts";
import type { Tracker } from "../tracker.ts";

const TIMES_TOP_RATE = 10;
const VISIT_EVERY_MS = 250;

export interface FloodOutcome extends FloodCounts {
  /** Messages acknowledged a second while the flood lasted. */
  finished: number;
  slowestVisitMs: number;
}

/** Offers messages at a rate from another process, whatever the answers, while the usual consumers work. */
async function floodOnce(
  glass: Glass,
  tracker: Tracker,
  plan: Omit<FloodPlan, "url" | "token">,
  withPages: boolean,
): Promise<FloodOutcome> {
  let acked = 0;
  let slowestVisitMs = 0;
  const fail = (error: unknown): void => tracker.fail(error);
  const consumers = await glass.open({
    ...SHAPES.batch,
    name: plan.topic,
    handle: () => undefined,
    acked: (count) => {
      acked += count;
    },
    fail,
  });
  const flooder = fork(new URL("../flooder.ts", import.meta.url), [JSON.stringify({ ...plan, ...glass.address })], {
    execArgv: ["--import", import.meta.resolve("tsx")],
  });
  await once(flooder, "message");
  const ended = once(flooder, "message");
  const visits = [refreshPage, ...(withPages ? [renderPage] : [])];
  const stopVisits = loops(
    visits.length,
    async (index) => {
      const startedAt = performance.now();
      await visits[index]?.(glass.address);
      slowestVisitMs = Math.max(slowestVisitMs, performance.now() - startedAt);
      await sleep(VISIT_EVERY_MS);
    },
    fail,
  );
  await sleep(plan.seconds * 1000);
  const finished = acked / plan.seconds;
  const [counts] = (await ended) as [FloodCounts];
  await Promise.all([stopVisits(), consumers.close()]);

  const group = await glass.api.call<{ counts: Record<string, number> }>("GET", groupPath(plan.topic));
  const stored = Object.values(group.counts).reduce((sum, count) => sum + count, 0);
  if (counts.failed > 0 || stored !== counts.accepted * SHAPES.batch.size)
    throw new Error(
      `${counts.accepted} batches were accepted and ${counts.failed} got no proper answer; ${stored} messages are stored`,
    );
  return { ...counts, finished, slowestVisitMs };
}

/** Each round measures the top rate, and then offers ten times that. */
export function flood(bench: Bench): Promise<void> {
  const { seconds, rounds } = bench.settings;
  return bench.withGlass("flood", async (glass, tracker) => {
    const tops: number[] = [];
    const outcomes: FloodOutcome[] = [];
    await bench.rateOf({ open: glass.open, workload: SHAPES.batch, tracker }, 2 * seconds);
    for (let round = 0; round < rounds; round++) {
      const top = await bench.rateOf({ open: glass.open, workload: SHAPES.batch, tracker }, seconds);
      tops.push(top);
      const plan = {
        topic: `flood_${round}`,
        perSecond: (TIMES_TOP_RATE * top) / SHAPES.batch.size,
        seconds: 2 * seconds,
      };
      outcomes.push(await floodOnce(glass, tracker, plan, bench.settings.console));
    }
    const { report } = bench;
    report.add("flood", "Top rate", tops, "messages/s");
    bench.compare(
      "flood",
      "Offered, against the top rate",
      outcomes.map(({ accepted, refused }) => ((accepted + refused) * SHAPES.batch.size) / (2 * seconds)),
      tops,
    );
    bench.compare(
      "flood",
      "Finished, against the top rate",
      outcomes.map(({ finished }) => finished),
      tops,
      { atLeast: 0.7 },
    );
    report.add(
      "flood",
      "The console's slowest answer",
      Math.max(...outcomes.map(({ slowestVisitMs }) => slowestVisitMs)),
      "ms",
      { atMost: 1000 },
    );
  });
}
