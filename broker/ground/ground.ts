import type { Logger } from "pino";
import type { ConnectionOptions } from "../../db/connections.ts";
import type { Database } from "../../db/database.ts";
import type { Clock } from "./clock.ts";
import type { Presence } from "./presence.ts";
import type { Troubles } from "./troubles.ts";
import type { Upkeep } from "./upkeep.ts";

export interface BrokerOptions extends ConnectionOptions {
  autoCreate: boolean;
  maxBodyBytes: number;
  publicUrl: string;
  /** An admin token that works on this node. */
  token?: string;
  log: Logger;
  clock?: Clock;
  /** With true, upkeep runs only when `upkeep.run` is called. */
  manualUpkeep?: boolean;
}

/** What every part of the broker stands on. A part that needs more says so in a type of its own. */
export interface Ground {
  readonly options: BrokerOptions;
  readonly log: Logger;
  readonly db: Database;
  readonly clock: Clock;
  readonly presence: Presence;
  readonly troubles: Troubles;
  readonly upkeep: Upkeep;
}
