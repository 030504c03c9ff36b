import { setTimeout as sleep } from "node:timers/promises";
import type { QueryOptions } from "mysql2";
import type { Logger } from "pino";
import { unavailable } from "./errors.ts";
import { parseDatabaseUrl } from "./hosts/address.ts";
import { type Answer, TICK_MS } from "./hosts/link.ts";
import { Pool } from "./hosts/pool.ts";
import { stateAmong } from "./hosts/role.ts";
import { Watch } from "./hosts/watch.ts";

export type { Answer };

/** One connection on loan. Its errors have passed through `fromDriver`. */
export interface Connection {
  send(query: QueryOptions): Promise<Answer>;
  /** See `Link.sendAll`. */
  sendAll(sql: string, onAnswer: (answer: Answer) => void): Promise<void>;
  release(): void;
  destroy(): void;
}

export interface ConnectionOptions {
  databaseUrl: string;
  poolSize: number;
  log?: Logger;
}

/** Requests wait at most this long for the step of `beforeResuming`. */
const RESUME_PATIENCE_MS = 2000;

/**
 * Lends connections to the one host of the URL that takes writes. While none does, or several do, it refuses at once:
 * writing to either of two primaries would confirm messages that one of them will never have.
 */
export class Connections {
  private readonly options: ConnectionOptions;
  private readonly watches: Watch[];
  private readonly ticker: NodeJS.Timeout;
  private readonly listeners: (() => void)[] = [];
  private resumeStep: ((connection: Connection) => Promise<void>) | undefined;
  /** What borrowers wait for: the first answer of every host, or the step that precedes resuming. */
  private pending: Promise<void> | undefined;
  private endSurvey: (() => void) | undefined;
  /** Once one of several hosts has shown that it belongs to a replication group, no server outside a group is used. */
  private amongGroup = false;
  private pool: Pool | undefined;
  private whyNoPool = "connecting";
  private closed = false;

  constructor(options: ConnectionOptions) {
    this.options = options;
    this.holdBorrowers(
      new Promise((resolve) => {
        this.endSurvey = resolve;
      }),
    );
    this.watches = parseDatabaseUrl(options.databaseUrl).hosts.map((host) => new Watch(host, () => this.choose()));
    this.ticker = setInterval(() => {
      for (const watch of this.watches) {
        watch.tick(this.pool === undefined ? "searching" : this.pool.watch === watch ? "in use" : "spare");
      }
      this.pool?.tick();
    }, TICK_MS).unref();
  }

  /** Why the database cannot be used at this moment, if it cannot. */
  get outage(): string | undefined {
    return this.pool === undefined ? this.whyNoPool : this.pool.stall;
  }

  async acquire(): Promise<Connection> {
    while (this.pending) await this.pending;
    const { pool } = this;
    if (pool === undefined) throw unavailable(this.whyNoPool);
    return borrowFrom(pool);
  }

  /** The listener runs when the server or its data may have been replaced, so that nothing cached is trusted. */
  onServerChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** For whoever finds that the data was replaced under open connections, as by a restore. */
  announceServerChange(): void {
    for (const listener of this.listeners) listener();
  }

  /** After an outage or a change of server, `step` runs before any other statement. Its failure is ignored. */
  beforeResuming(step: (connection: Connection) => Promise<void>): void {
    this.resumeStep = step;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.ticker);
    this.dropPool("this node is stopping");
    this.endSurvey?.();
    for (const watch of this.watches) watch.close();
  }

  private choose(): void {
    if (this.closed || this.watches.some(({ role, fault }) => role === undefined && fault === undefined)) return;
    const isFirst = this.endSurvey !== undefined;
    this.endSurvey?.();
    this.endSurvey = undefined;

    this.amongGroup ||= this.watches.length > 1 && this.watches.some(({ role }) => role?.grouped);
    const stateOf = ({ role, fault }: Watch): string | undefined => (role ? stateAmong(role, this.amongGroup) : fault);
    const writable = this.watches.filter((watch) => stateOf(watch) === "writable");
    if (this.keepsPool(writable)) return;
    const hosts = Object.fromEntries(this.watches.map((watch) => [watch.host.label, stateOf(watch)]));
    const [primary] = writable;
    if (primary?.role === undefined || writable.length > 1) {
      this.dropPool(writable.length > 1 ? "several hosts take writes" : Object.values(hosts).join(", "));
      this.options.log?.warn({ hosts }, "not exactly one database host takes writes, so requests get 503");
      return;
    }
    this.dropPool("another server has taken over");
    this.pool = new Pool(primary, primary.role.server, this.options.poolSize);
    if (isFirst) return;
    this.options.log?.info({ hosts }, "the database takes writes again");
    this.announceServerChange();
    this.holdBorrowers(
      Promise.race([this.runResumeStep(this.pool), sleep(RESUME_PATIENCE_MS, undefined, { ref: false })]),
    );
  }

  /**
   * A group's former primary that was frozen claims to be writable for some seconds after it wakes. It cannot commit
   * without the group, so two such claims do no harm, and the node stays with the server that it has.
   */
  private keepsPool(writable: Watch[]): boolean {
    const { pool } = this;
    if (!pool || !writable.includes(pool.watch) || pool.watch.role?.server !== pool.server) return false;
    return writable.length === 1 || writable.every(({ role }) => role?.elects);
  }

  private async runResumeStep(pool: Pool): Promise<void> {
    if (this.resumeStep === undefined) return;
    const connection = await borrowFrom(pool).catch(() => undefined);
    if (connection) await this.resumeStep(connection).then(connection.release, connection.destroy);
  }

  private holdBorrowers(until: Promise<void>): void {
    const pending: Promise<void> = until.then(() => {
      if (this.pending === pending) this.pending = undefined;
    });
    this.pending = pending;
  }

  private dropPool(cause: string): void {
    this.whyNoPool = cause;
    this.pool?.close(cause);
    this.pool = undefined;
  }
}

async function borrowFrom(pool: Pool): Promise<Connection> {
  const link = await pool.acquire();
  return {
    send: (query) => link.send(query),
    sendAll: (sql, onAnswer) => link.sendAll(sql, onAnswer),
    release: () => pool.release(link),
    destroy: () => link.destroy("closed"),
  };
}

export function openConnections(options: ConnectionOptions): Connections {
  return new Connections(options);
}
