import type { Broker } from "../broker.ts";
import type { Ground } from "../ground/ground.ts";
import { transact } from "./deliveries/transact.ts";
import type { Transition } from "./deliveries/transition.ts";

export class Engine {
  private readonly broker: Broker;

  constructor(broker: Broker) {
    this.broker = broker;
  }

  /** Runs `work` in a transaction that changes deliveries. As any transaction, it may run more than once. */
  transact<Result>(work: (t: Transition) => Promise<Result>): Promise<Result> {
    return transact(this.broker, work);
  }
}

/** What a feature that changes the queue is handed. */
export interface QueueContext extends Ground {
  readonly engine: Engine;
}
