import { lockFlowState, saveFlowState } from "../../../db/queue/flow.ts";
import type { Transaction } from "../../../db/session.ts";
import type { FlowState } from "../../../domain/flow.ts";

/** The flow states that a transaction has locked. Change one in place, and it is saved with the commit. */
export class FlowStates {
  private readonly tx: Transaction;
  private readonly locked = new Map<number, { state: FlowState; asRead: string }>();

  constructor(tx: Transaction) {
    this.tx = tx;
  }

  /** Nothing if another transaction holds it. */
  tryLock(groupId: number): Promise<FlowState | undefined> {
    return this.take(groupId, true);
  }

  /** Nothing if the group has been purged. */
  lock(groupId: number): Promise<FlowState | undefined> {
    return this.take(groupId, false);
  }

  save(): void {
    for (const [groupId, { state, asRead }] of this.locked)
      if (JSON.stringify(state) !== asRead) saveFlowState(this.tx, groupId, state);
  }

  private async take(groupId: number, skip: boolean): Promise<FlowState | undefined> {
    const state = this.locked.has(groupId) ? undefined : await lockFlowState(this.tx, groupId, skip);
    if (state && !this.locked.has(groupId)) this.locked.set(groupId, { state, asRead: JSON.stringify(state) });
    return this.locked.get(groupId)?.state;
  }
}
