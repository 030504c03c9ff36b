import { setTimeout as sleep } from "node:timers/promises";
import { AmqpTraffic } from "./amqp-traffic.ts";
import type { Violation } from "./checker.ts";
import type { ClusterDatabase } from "./cluster.ts";
import type { Scene } from "./faults.ts";
import { type Random, seededRandom, shuffled } from "./random.ts";
import { request } from "./request.ts";
import type { Setup } from "./setups.ts";
import { type Served, Traffic } from "./traffic.ts";
import { until } from "./until.ts";

export interface FaultPlan {
  seed: number;
  /** Names from the setup's faults. */
  faults: string[];
  rounds: number;
  /** The least time for which service is watched after a fault. */
  watchMs: number;
  onFault?(outcome: FaultOutcome): void;
}

export interface FaultOutcome {
  fault: string;
  /** The longest that a node went without serving a publish, or an ack, while it had a database or a group to serve from. */
  longestGapMs: number;
  /** The slowest 503 while it had none. */
  slowestRefusalMs?: number;
}

export interface FaultReport {
  outcomes: FaultOutcome[];
  confirmed: number;
  delivered: number;
  overAmqp: { confirmed: number; delivered: number };
  violations: Violation[];
  /** Answers and log lines that no fault excuses. */
  errors: string[];
}

const GIVE_UP_MS = 60_000;

/** Puts a cluster under load, inflicts the faults in an order that the seed decides, and checks what clients saw. */
export async function runFaults<Database extends ClusterDatabase>(
  setup: Setup<Database>,
  plan: FaultPlan,
): Promise<FaultReport> {
  const random = seededRandom(plan.seed, "faults");
  const cluster = await setup.start();
  const traffic = new Traffic(
    cluster.nodes.map(({ url }) => url),
    plan.seed,
  );
  const amqp = new AmqpTraffic(cluster.amqpPorts, cluster.node(0).url, plan.seed);
  const outcomes: FaultOutcome[] = [];
  try {
    await traffic.startProducers();
    traffic.startConsumers();
    amqp.start();
    if (!(await until(() => amqp.ledger.delivered.length > 0, GIVE_UP_MS))) throw new Error("AMQP delivered nothing");
    await longestGap(traffic, [0, 1], plan.watchMs);
    for (const fault of schedule(plan, setup.last, random)) {
      const outcome: FaultOutcome = { fault, longestGapMs: 0 };
      const scene: Scene<Database> = {
        cluster,
        random,
        async expectService(nodes = [0, 1]): Promise<void> {
          outcome.longestGapMs = Math.max(outcome.longestGapMs, await longestGap(traffic, nodes, plan.watchMs));
        },
        async expectRefusal(): Promise<void> {
          outcome.slowestRefusalMs = Math.max(...(await Promise.all(cluster.nodes.map(({ url }) => refusalMs(url)))));
        },
      };
      await setup.faults[fault]?.(scene).catch((error: Error) => {
        throw new Error([`${fault}: ${error.message}`, ...traffic.unexpected.slice(0, 3)].join("\n"), { cause: error });
      });
      outcomes.push(outcome);
      plan.onFault?.(outcome);
    }
    const violations = (await Promise.all([traffic.finish(), amqp.finish()])).flat();
    const { confirmed, delivered } = traffic.ledger;
    const errors = [...traffic.unexpected, ...amqp.unexpected, ...cluster.loggedErrors()];
    const overAmqp = { confirmed: amqp.ledger.confirmed.size, delivered: amqp.ledger.delivered.length };
    return { outcomes, confirmed: confirmed.length, delivered: delivered.length, overAmqp, violations, errors };
  } finally {
    await Promise.all([traffic.abandon(), amqp.abandon(), cluster.stop()]);
  }
}

function schedule({ faults, rounds }: FaultPlan, last: string | undefined, random: Random): string[] {
  const repeatable = faults.filter((fault) => fault !== last);
  const repeated = Array.from({ length: rounds }, () => shuffled(repeatable, random)).flat();
  return [...repeated, ...faults.filter((fault) => fault === last)];
}

/** Watches for `watchMs`, and then until each node has served both kinds of work once more. */
async function longestGap(traffic: Traffic, nodes: number[], watchMs: number): Promise<number> {
  const [from, first] = [Date.now(), traffic.served.length];
  const timesOf = (node: number, work: Served["work"]): number[] =>
    traffic.served.slice(first).flatMap((each) => (each.node === node && each.work === work ? each.at : []));
  const series = (): number[][] => nodes.flatMap((node) => [timesOf(node, "publish"), timesOf(node, "ack")]);
  await sleep(watchMs);
  if (!(await until(() => series().every((times) => (times.at(-1) ?? 0) > from + watchMs), GIVE_UP_MS))) {
    throw new Error(`service was not back after ${GIVE_UP_MS / 1000} s`);
  }
  return Math.max(...series().flatMap((times) => times.map((at, index) => at - (times[index - 1] ?? from))));
}

async function refusalMs(url: string): Promise<number> {
  const notReady = async (): Promise<boolean> =>
    (await request(`${url}/readyz`, { timeoutMs: GIVE_UP_MS })).status === 503;
  if (!(await until(notReady, GIVE_UP_MS))) throw new Error("a node without a database stayed ready");
  const started = performance.now();
  const { status } = await request(`${url}/api/v1/topics/probe/messages`, {
    body: '{"data":1}',
    timeoutMs: GIVE_UP_MS,
  });
  if (status !== 503) throw new Error(`a node without a database answered a publish with ${status}`);
  return Math.round(performance.now() - started);
}
