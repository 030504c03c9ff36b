import { setTimeout as sleep } from "node:timers/promises";
import { measure, type Outcome, type Workload } from "./load.ts";
import { type Bound, Report } from "./report.ts";
import { type Open, SHAPES } from "./system.ts";
import { type BrokerSettings, Glass } from "./systems/glassmq.ts";
import type { Peer } from "./systems/peers.ts";
import type { Tracker } from "./tracker.ts";

const MOST_MEMORY_MB = 500;
const REST_SHARE = 0.2;
const ON_EMPTY = "On an empty database";

export interface Settings extends BrokerSettings {
  scenarios: string[];
  peers: Peer[];
  seconds: number;
  rounds: number;
  scale: number;
  soakMinutes: number;
}

/** A workload on one system. */
export interface Entrant {
  open: Open;
  workload: Workload;
  tracker: Tracker;
}

/** One run of the benchmark: its settings, its report, and what its scenarios share. */
export class Bench {
  readonly settings: Settings;
  readonly report = new Report();

  constructor(settings: Settings) {
    this.settings = settings;
  }

  scaled(count: number): number {
    return Math.ceil(count * this.settings.scale);
  }

  /**
   * Each entrant's rounds, after a warm-up for the JIT compiler and the pools. A shared machine's speed can halve within
   * minutes, so the entrants take turns, forwards and then backwards. A rest lets each finish its background work.
   */
  async inTurns(entrants: readonly Entrant[]): Promise<Outcome[][]> {
    const { seconds, rounds } = this.settings;
    for (const { open, workload, tracker } of entrants) await measure(open, workload, tracker, 2 * seconds);
    const turns = entrants.map((entrant) => ({ ...entrant, outcomes: [] as Outcome[] }));
    for (let round = 0; round < rounds; round++) {
      for (const { open, workload, tracker, outcomes } of round % 2 ? turns.toReversed() : turns) {
        await sleep(seconds * REST_SHARE * 1000);
        outcomes.push(await measure(open, workload, tracker, seconds));
      }
    }
    return turns.map(({ outcomes }) => outcomes);
  }

  async rateOf({ open, workload, tracker }: Entrant, seconds: number): Promise<number> {
    await sleep(this.settings.seconds * REST_SHARE * 1000);
    return (await measure(open, workload, tracker, seconds)).rate;
  }

  async ratesInTurns(entrants: readonly Entrant[]): Promise<number[][]> {
    return (await this.inTurns(entrants)).map((outcomes) => outcomes.map(({ rate }) => rate));
  }

  /** Reports the ratio of each round. */
  compare(scenario: string, name: string, ours: number[], theirs: number[], bound?: Bound): void {
    const ratios = ours.map((value, round) => value / (theirs[round] ?? Number.NaN));
    this.report.add(scenario, name, ratios, "×", bound);
  }

  /** Runs work on a new broker and database, and reports the broker's peak memory. */
  async withGlass<Result>(
    scenario: string,
    work: (glass: Glass, tracker: Tracker) => Promise<Result>,
  ): Promise<Result> {
    const glass = await Glass.start(this.settings);
    this.report.notes.add(`${glass.version}, ${this.settings.console ? "with" : "without"} a console page open`);
    try {
      const result = await work(glass, this.report.track(`GlassMQ, ${scenario}`));
      this.report.add("memory", `Broker's peak in ${scenario}`, glass.memoryMb("VmHWM"), "MB", {
        atMost: MOST_MEMORY_MB,
      });
      return result;
    } finally {
      await glass.stop();
    }
  }

  /** Compares an entrant with batches on a new broker and database, and returns the rate of those. */
  async againstEmpty(scenario: string, name: string, entrant: Entrant, bound?: Bound): Promise<number> {
    const [ours = [], theirs = []] = await this.ratesWithEmpty([entrant]);
    this.report.add(scenario, name, ours, "messages/s");
    this.compare(scenario, `${name}, against an empty database`, ours, theirs, bound);
    return this.report.add(scenario, ON_EMPTY, theirs, "messages/s");
  }

  /** The rate in batches on an empty database, as the machine is now. */
  async topRate(scenario: string): Promise<number> {
    const [rates = []] = await this.ratesWithEmpty([]);
    return this.report.add(scenario, ON_EMPTY, rates, "messages/s");
  }

  /** The entrants' rates, and last those of batches on a new broker and database. */
  private async ratesWithEmpty(entrants: readonly Entrant[]): Promise<number[][]> {
    const glass = await Glass.start(this.settings);
    const empty = { open: glass.open, workload: SHAPES.batch, tracker: this.report.track("GlassMQ, empty") };
    return this.ratesInTurns([...entrants, empty]).finally(() => glass.stop());
  }
}
