import { measure, type Outcome, type Workload } from "./load.ts";
import { Report } from "./report.ts";
import { type Open, SHAPES } from "./system.ts";
import { type BrokerSettings, Glass } from "./systems/glassmq.ts";
import type { Peer } from "./systems/peers.ts";
import type { Tracker } from "./tracker.ts";

const MOST_MEMORY_MB = 500;

export interface Settings extends BrokerSettings {
  scenarios: string[];
  peers: Peer[];
  seconds: number;
  rounds: number;
  scale: number;
  soakMinutes: number;
}

/** One run of the benchmark: its settings, its report, and what its scenarios share. */
export class Bench {
  readonly settings: Settings;
  readonly report = new Report();
  /** GlassMQ's rate in batches on an empty database, once a scenario has measured it. */
  batchRate: number | undefined;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  scaled(count: number): number {
    return Math.ceil(count * this.settings.scale);
  }

  /** A round that is not counted, which lets the JIT compiler and the connection pools settle. */
  async warmUp(open: Open, workload: Workload, tracker: Tracker): Promise<void> {
    await measure(open, workload, tracker, this.settings.seconds);
  }

  async rounds(open: Open, workload: Workload, tracker: Tracker): Promise<Outcome[]> {
    await this.warmUp(open, workload, tracker);
    const outcomes: Outcome[] = [];
    while (outcomes.length < this.settings.rounds)
      outcomes.push(await measure(open, workload, tracker, this.settings.seconds));
    return outcomes;
  }

  /** Reports and returns the median rate. */
  async rate(scenario: string, name: string, open: Open, workload: Workload, tracker: Tracker): Promise<number> {
    const outcomes = await this.rounds(open, workload, tracker);
    return this.report.add(
      scenario,
      name,
      outcomes.map(({ rate }) => rate),
      "messages/s",
    );
  }

  /** Runs work on a new broker and database, and reports the broker's peak memory. */
  async withGlass<Result>(
    scenario: string,
    work: (glass: Glass, tracker: Tracker) => Promise<Result>,
  ): Promise<Result> {
    const glass = await Glass.start(this.settings);
    this.report.notes.add(`${glass.version}, ${this.settings.console ? "with" : "without"} the console's pages`);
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

  /** What the other conditions are compared with. Call it before starting a broker. */
  async baseline(): Promise<number> {
    this.batchRate ??= await this.withGlass("batch", (glass, tracker) =>
      this.rate("batch", "GlassMQ", glass.open, SHAPES.batch, tracker),
    );
    return this.batchRate;
  }
}
