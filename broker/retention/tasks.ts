import { SECOND_MS } from "../../contract/limits.ts";
import type { Broker } from "../broker.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { planSweeps } from "./plan.ts";
import type { Sweep } from "./sweep.ts";

const PLAN_EVERY_MS = 2 * SECOND_MS;

/** Sweeps take turns, a step each, so that neither a long one nor a failing one starves the others. */
class SweepRunner {
  private readonly broker: Broker;
  private readonly sweeps = new Map<string, Sweep>();
  private plannedAt = 0;
  private failure: unknown;

  constructor(broker: Broker) {
    this.broker = broker;
  }

  async step(): Promise<boolean> {
    if (this.sweeps.size === 0 || performance.now() - this.plannedAt > PLAN_EVERY_MS) await this.plan();
    const [next] = this.sweeps;
    if (next) await this.takeTurn(...next);
    if (this.sweeps.size > 0) return true;
    const { failure } = this;
    this.failure = undefined;
    if (failure) throw failure;
    return false;
  }

  private async plan(): Promise<void> {
    for (const [name, sweep] of await planSweeps(this.broker)) if (!this.sweeps.has(name)) this.sweeps.set(name, sweep);
    this.plannedAt = performance.now();
  }

  private async takeTurn(name: string, sweep: Sweep): Promise<void> {
    this.sweeps.delete(name);
    try {
      if (await sweep()) this.sweeps.set(name, sweep);
    } catch (error) {
      this.failure ??= error;
    }
  }
}

export function retentionTask(broker: Broker): UpkeepTask {
  const runner = new SweepRunner(broker);
  return { name: "retention", everyMs: PLAN_EVERY_MS, step: () => runner.step() };
}
