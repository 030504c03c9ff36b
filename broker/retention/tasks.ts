import { SECOND_MS } from "../../contract/limits.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { SweepPlanner } from "./plan.ts";
import type { Sweep } from "./sweep.ts";

/** Archives and deletes by age. Sweeps take a step each in turn, so that neither a long nor a failing one starves the others. */
export class Retention implements UpkeepTask {
  readonly name = "retention";
  readonly everyMs = 2 * SECOND_MS;
  private readonly planner: SweepPlanner;
  private readonly sweeps = new Map<string, Sweep>();
  /** The last topic that this round of planning has reached; null between rounds. */
  private plannedUpTo: number | null = null;
  private plannedAt = 0;
  private failure: unknown;

  constructor(queue: QueueContext) {
    this.planner = new SweepPlanner(queue);
  }

  async step(): Promise<boolean> {
    const planIsDue = this.sweeps.size === 0 || performance.now() - this.plannedAt > this.everyMs;
    if (this.plannedUpTo !== null || planIsDue) await this.planPage();
    const [next] = this.sweeps;
    if (next) await this.runSweep(...next);
    if (this.sweeps.size > 0 || this.plannedUpTo !== null) return true;
    const { failure } = this;
    this.failure = undefined;
    if (failure) throw failure;
    return false;
  }

  private async planPage(): Promise<void> {
    const { sweeps, lastId } = await this.planner.plan(this.plannedUpTo ?? 0);
    for (const [name, sweep] of sweeps) if (!this.sweeps.has(name)) this.sweeps.set(name, sweep);
    this.plannedUpTo = lastId;
    this.plannedAt = performance.now();
  }

  private async runSweep(name: string, sweep: Sweep): Promise<void> {
    this.sweeps.delete(name);
    try {
      if (await sweep()) this.sweeps.set(name, sweep);
    } catch (error) {
      this.failure ??= error;
    }
  }
}
