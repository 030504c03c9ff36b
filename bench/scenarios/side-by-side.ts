import type { Bench, Entrant } from "../bench.ts";
import type { Outcome, Workload } from "../load.ts";
import { quantile } from "../loops.ts";
import type { Bound } from "../report.ts";
import { SHAPES, type System, Unavailable } from "../system.ts";
import { type Glass, throughClient } from "../systems/glassmq.ts";
import { readNumber } from "../systems/mariadb.ts";
import { type Peer, startPeer } from "../systems/peers.ts";
import type { Tracker } from "../tracker.ts";

export const SIDE_BY_SIDE = ["batch", "single", "client", "latency", "amqp"];

type Figure = "batch" | "single" | "client" | "p50" | "p99";

const BOUNDS: Record<Peer, Partial<Record<Figure, Bound>>> = {
  "one-table": { batch: { atLeast: 1.5 }, single: { atLeast: 1.25 }, p50: { atMost: 1.5 }, p99: { atMost: 1.5 } },
  "pg-boss": { batch: { atLeast: 1.5 } },
  bullmq: { batch: { atLeast: 2 }, client: { atLeast: 1 } },
  rabbitmq: { batch: { atLeast: 1 }, client: { atLeast: 0.8 }, p50: { atMost: 1.5 }, p99: { atMost: 1.5 } },
  released: { batch: { atLeast: 1 }, single: { atLeast: 1 } },
};

async function startPeers(bench: Bench, into: Map<Peer, System>): Promise<void> {
  for (const peer of bench.settings.peers) {
    try {
      const system = await startPeer(peer);
      into.set(peer, system);
      bench.report.notes.add(system.version);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      bench.report.notes.add(`Skipped ${peer}: ${error.message}`);
    }
  }
}

const TIMED = { ...SHAPES.latency, timed: true };
const PERCENTILES = [
  ["p50", 0.5],
  ["p99", 0.99],
] as const;

function delaysAt(outcomes: Outcome[][], share: number): number[][] {
  return outcomes.map((rounds) => rounds.map(({ delaysMs }) => quantile(delaysMs, share)));
}

/** The same program on both servers. */
async function raceOverAmqp(bench: Bench, glass: Glass, tracker: Tracker, rabbit: System | undefined): Promise<void> {
  const both = (workload: Workload): Entrant[] => [
    { open: glass.openAmqp, workload, tracker },
    ...(rabbit ? [{ open: rabbit.open, workload, tracker: bench.report.track("rabbitmq") }] : []),
  ];
  const show = (name: string, unit: string, figure: Figure, [ours = [], theirs]: number[][]): void => {
    bench.report.add("amqp", `${name}, GlassMQ`, ours, unit);
    if (!theirs) return;
    bench.report.add("amqp", `${name}, rabbitmq`, theirs, unit);
    bench.compare("amqp", `${name}, GlassMQ against rabbitmq`, ours, theirs, BOUNDS.rabbitmq[figure]);
  };
  show("Batches", "messages/s", "batch", await bench.ratesInTurns(both(SHAPES.batch)));
  show("A confirm each", "messages/s", "client", await bench.ratesInTurns(both(SHAPES.single)));
  const outcomes = await bench.inTurns(both(TIMED));
  for (const [figure, share] of PERCENTILES) show(`Latency ${figure}`, "ms", figure, delaysAt(outcomes, share));
}

async function race(bench: Bench, glass: Glass, tracker: Tracker, peers: Map<Peer, System>): Promise<void> {
  const { report, settings } = bench;
  const chosen = (scenario: string): boolean => settings.scenarios.includes(scenario);
  const glassAt = (workload: Workload): Entrant => ({ open: glass.open, workload, tracker });
  const withClient = (producers: number): Entrant => ({
    open: glass.watched(throughClient(glass.address)),
    workload: { ...SHAPES.single, producers },
    tracker,
  });
  const peersAt = (workload: Workload): Entrant[] =>
    [...peers].map(([peer, { open }]) => ({ open, workload, tracker: report.track(peer) }));

  /** Takes GlassMQ's rounds, and then each peer's. */
  const show = (scenario: string, figure: Figure, [ours = [], ...others]: number[][]): void => {
    const [suffix, unit] = scenario === "latency" ? [`, ${figure}`, "ms"] : ["", "messages/s"];
    report.add(scenario, `GlassMQ${suffix}`, ours, unit);
    for (const [index, peer] of [...peers.keys()].entries()) {
      const theirs = others[index] ?? [];
      report.add(scenario, `${peer}${suffix}`, theirs, unit);
      bench.compare(scenario, `GlassMQ against ${peer}${suffix}`, ours, theirs, BOUNDS[peer][figure]);
    }
  };

  for (const shape of ["batch", "single"] as const) {
    if (chosen(shape))
      show(shape, shape, await bench.ratesInTurns([glassAt(SHAPES[shape]), ...peersAt(SHAPES[shape])]));
  }
  if (chosen("client")) {
    // A peer is always driven through its own client.
    show("client", "client", await bench.ratesInTurns([withClient(32), ...peersAt(SHAPES.single)]));
    const [many = [], batches = []] = await bench.ratesInTurns([withClient(256), glassAt(SHAPES.batch)]);
    bench.compare("client", "256 concurrent calls against batches of 100", many, batches, { atLeast: 0.7 });
  }
  if (chosen("latency")) {
    const outcomes = await bench.inTurns([glassAt(TIMED), ...peersAt(TIMED)]);
    for (const [figure, share] of PERCENTILES) show("latency", figure, delaysAt(outcomes, share));
  }
  if (chosen("amqp")) await raceOverAmqp(bench, glass, tracker, peers.get("rabbitmq"));
}

export function sideBySide(bench: Bench): Promise<void> {
  return bench.withGlass("side by side", async (glass, tracker) => {
    const peers = new Map<Peer, System>();
    try {
      await startPeers(bench, peers);
      await race(bench, glass, tracker, peers);
    } finally {
      for (const system of peers.values()) await system.stop();
    }
    // Only batches store enough to outweigh the empty tables.
    if (!bench.settings.scenarios.includes("batch")) return;
    const stored = await readNumber(glass.database.pool, "SELECT COUNT(*) FROM messages");
    const name = "Table files, for a 256-byte message that one group acknowledged";
    bench.report.add("disk", name, (await glass.diskBytes()) / stored, "bytes");
  });
}
