import { setImmediate as nextTurn } from "node:timers/promises";
import type { Logger } from "pino";
import { Problem } from "../../contract/problem.ts";
import { withoutParameters } from "../../db/errors.ts";

/** Background work in small steps. Every node runs every task, so a step must be safe beside another node's. */
export interface UpkeepTask {
  name: string;
  /** The pause after a step that left nothing to do. */
  everyMs: number;
  /** Resolves to true if there is more to do at once. */
  step(): Promise<boolean>;
}

export interface UpkeepStatus {
  name: string;
  /** How much longer than its pause the task has gone without catching up. */
  lagMs: number;
  lastError: string | null;
}

class Runner {
  readonly task: UpkeepTask;
  private readonly log: Logger;
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Number.POSITIVE_INFINITY;
  private running: Promise<void> | undefined;
  private nextCatchUp: Promise<void> | undefined;
  private caughtUpAt = performance.now();
  private lastError: string | null = null;
  private started = false;
  private stopped = false;

  constructor(log: Logger, task: UpkeepTask) {
    this.log = log;
    this.task = task;
  }

  start(): void {
    this.started = true;
    this.runIn(0);
  }

  runIn(ms: number): void {
    const dueAt = performance.now() + Math.min(Math.max(ms, 0), this.task.everyMs);
    if (!this.started || this.stopped || dueAt >= this.dueAt) return;
    this.dueAt = dueAt;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.runOnTimer(), Math.max(dueAt - performance.now(), 0));
  }

  /** Runs until nothing is left, after any run that is under way. */
  async run(): Promise<void> {
    while (this.running) await this.idle();
    this.running = this.runSteps().finally(() => {
      this.running = undefined;
    });
    await this.running;
  }

  catchUp(): Promise<void> {
    this.nextCatchUp ??= this.idle().then(() => {
      this.nextCatchUp = undefined;
      return this.run().catch(() => {});
    });
    return this.nextCatchUp;
  }

  async idle(): Promise<void> {
    await this.running?.catch(() => {});
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.idle();
  }

  status(): UpkeepStatus {
    const lagMs = Math.max(0, Math.round(performance.now() - this.caughtUpAt - this.task.everyMs));
    return { name: this.task.name, lagMs, lastError: this.lastError };
  }

  private async runSteps(): Promise<void> {
    while (!this.stopped && (await this.task.step())) await nextTurn();
    this.caughtUpAt = performance.now();
    this.lastError = null;
  }

  private async runOnTimer(): Promise<void> {
    // `dueAt` stays in the past meanwhile, so wake-ups during a long run fold into this one.
    while (this.running) await this.idle();
    this.dueAt = Number.POSITIVE_INFINITY;
    try {
      await this.run();
    } catch (thrown) {
      const error = withoutParameters(thrown);
      const message = error instanceof Problem ? error.message : "An unexpected error; see the log.";
      if (message !== this.lastError)
        this.log.warn({ err: error, task: this.task.name }, "upkeep failed, and will try again");
      this.lastError = message;
    }
    this.runIn(this.task.everyMs);
  }
}

export class Upkeep {
  private readonly runners = new Map<string, Runner>();
  private readonly log: Logger;

  constructor(log: Logger) {
    this.log = log;
  }

  add(...tasks: UpkeepTask[]): void {
    for (const task of tasks) this.runners.set(task.name, new Runner(this.log, task));
  }

  start(): void {
    for (const runner of this.runners.values()) runner.start();
  }

  /** Brings a task's next step forward. */
  wake(name: string, inMs = 0): void {
    this.runners.get(name)?.runIn(inMs);
  }

  /** Runs the named tasks, or all, until each has nothing left. Their errors are thrown. */
  async run(...names: string[]): Promise<void> {
    for (const [name, runner] of this.runners) if (names.length === 0 || names.includes(name)) await runner.run();
  }

  /** Waits for a run that begins after this call. Callers that arrive together share one, and it never throws. */
  async catchUp(name: string): Promise<void> {
    await this.runners.get(name)?.catchUp();
  }

  status(): UpkeepStatus[] {
    return [...this.runners.values()].map((runner) => runner.status());
  }

  async stop(): Promise<void> {
    await Promise.all([...this.runners.values()].map((runner) => runner.stop()));
  }
}
