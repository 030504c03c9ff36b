import { SECOND_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { DatabaseError, isConflict, unavailable } from "../../db/errors.ts";
import { tryGrowing } from "../../db/health/trial-rows.ts";
import type { Ground } from "../ground/ground.ts";
import { TROUBLE_KEPT_MS } from "../ground/troubles.ts";

/** Longer than a wait for a row lock. */
const DEADLINE_MS = 4 * SECOND_MS;
/** While no table has been full, a trial is not waited for longer than this, nor repeated sooner. */
const QUICK_MS = SECOND_MS / 2;

/** The tables that a node has lately found full. */
export async function readFullTables({ troubles }: Ground): Promise<string[]> {
  const recent = await troubles.recent(TROUBLE_KEPT_MS);
  return [...new Set(recent.flatMap(({ reason, table }) => (reason === "storage_full" ? (table ?? "messages") : [])))];
}

/** Tries to add rows to the table of messages and to `fullTables`. It gives the reason if one does not take them. */
export async function tryWrites({ db }: Ground, fullTables: string[]): Promise<Problem | undefined> {
  for (const table of new Set(["messages", ...fullTables])) {
    try {
      await db.borrow((connection) => tryGrowing(connection, table));
    } catch (error) {
      if (error instanceof Problem) return error;
      // A locked range of rows concerns some topics, not the node. Another table may just dislike the trial's values.
      if (table === "messages" && !isConflict(error)) {
        return unavailable(`it refuses to store a message: ${error instanceof DatabaseError ? error.code : "unknown"}`);
      }
    }
  }
  return undefined;
}

/** Gives `otherwise` if the work takes longer. The work goes on. */
export function within<Result>(ms: number, work: Promise<Result>, otherwise: () => Result): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(otherwise()), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Says whether writes can succeed, by trying. A load balancer sends nothing to a node that is not ready, so no
 * request could show that it has recovered. Anyone may ask, so callers share one check at a time.
 */
export class Readiness {
  private readonly ground: Ground;
  private checking: Promise<Problem | undefined> | undefined;
  private trial: Promise<Problem | undefined> | undefined;
  private trialBegunAt = Number.NEGATIVE_INFINITY;
  private lastFault: Problem | undefined;

  constructor(ground: Ground) {
    this.ground = ground;
  }

  /** Throws the reason if they cannot. */
  async check(): Promise<void> {
    const { outage } = this.ground.db.connections;
    if (outage !== undefined) throw unavailable(outage);
    this.checking ??= this.findFault().finally(() => {
      this.checking = undefined;
    });
    const fault = await within(DEADLINE_MS, this.checking, tooSlow);
    if (fault) throw fault;
  }

  private async findFault(): Promise<Problem | undefined> {
    await this.ground.presence.beat();
    const fullTables = await readFullTables(this.ground);
    if (fullTables.length > 0 || this.lastFault) return this.trial ?? this.beginTrial(fullTables);
    const sinceTrialMs = performance.now() - this.trialBegunAt;
    if (this.trial) return sinceTrialMs > DEADLINE_MS ? tooSlow() : undefined;
    return sinceTrialMs < QUICK_MS ? undefined : within(QUICK_MS, this.beginTrial([]), () => undefined);
  }

  private beginTrial(fullTables: string[]): Promise<Problem | undefined> {
    this.trialBegunAt = performance.now();
    this.trial = tryWrites(this.ground, fullTables).then((fault) => {
      [this.trial, this.lastFault] = [undefined, fault];
      return fault;
    });
    return this.trial;
  }
}

function tooSlow(): Problem {
  return unavailable(`a write has taken over ${DEADLINE_MS / SECOND_MS} s`);
}
