import type { Logger } from "pino";
import type { Role } from "../../contract/rights.ts";
import type { ConnectionOptions } from "../../db/connections.ts";
import type { Database } from "../../db/database.ts";
import type { Clock } from "./clock.ts";
import type { Presence } from "./presence.ts";
import type { Troubles } from "./troubles.ts";
import type { Upkeep } from "./upkeep.ts";

/** Sign-in by OpenID Connect. docs/access.md explains each. */
export interface OidcOptions {
  issuer: string;
  clientId: string;
  clientSecret?: string;
  scopes: string;
  nameClaim?: string;
  roleClaim: string;
  /** The values of the claim that give each role. */
  roles: Record<Role, readonly string[]>;
  sessionMs: number;
}

export interface BrokerOptions extends ConnectionOptions {
  autoCreate: boolean;
  maxBodyBytes: number;
  publicUrl: string;
  /** An admin token that works on this node. */
  token?: string;
  /** Encrypts the secrets of alert channels. */
  secretKey?: string;
  /** Still decrypts them. */
  oldSecretKey?: string;
  oidc?: OidcOptions;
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
