import { Problem } from "../../contract/problem.ts";
import { unavailable } from "../errors.ts";
import { Link, TICK_MS } from "./link.ts";
import { SERVER_IDENTITY } from "./role.ts";
import { SESSION_SETTINGS, silenceLimit } from "./session-settings.ts";
import type { Watch } from "./watch.ts";

/**
 * The server drops a connection that has been silent for this long, and with it the row locks of a node that is
 * frozen or cut off. MySQL has no timeout for idle transactions alone, so a live node pings its quiet connections.
 */
const SILENCE_LIMIT_S = 4;
const PING_AFTER_MS = 1000;
const STALE_AFTER_MS = (SILENCE_LIMIT_S - 1) * 1000;
const UNUSED_MS = 60_000;

const OPENING = `${SESSION_SETTINGS};${silenceLimit(SILENCE_LIMIT_S)};SELECT ${SERVER_IDENTITY} AS server`;

const MAX_WAITING = 2000;
const WAIT_TICKS = 10_000 / TICK_MS;
const SUSPECT_TICKS = 2000 / TICK_MS;
/** States in which a server is up but holds every commit back. */
const STALLED = /semi-sync|read lock|commit lock|backup lock|disk space/i;

interface Waiter {
  resolve(link: Link): void;
  reject(error: Error): void;
  ticks: number;
}

/** The connections to the one writable server. It lives only as long as that server stays the writable one. */
export class Pool {
  readonly watch: Watch;
  readonly server: string;
  /** What the server's commits have been waiting for, if they have been for seconds. */
  stall: string | undefined;
  private readonly size: number;
  private readonly links = new Set<Link>();
  /** The last one returned is the first one lent, so that the others can fall out of use. */
  private idle: { link: Link; since: number }[] = [];
  private waiters: Waiter[] = [];
  private opening = 0;
  private refusedThisTick = false;
  private inquiring = false;

  constructor(watch: Watch, server: string, size: number) {
    this.server = server;
    this.watch = watch;
    this.size = size;
  }

  acquire(): Promise<Link> {
    if (this.stall !== undefined) return Promise.reject(unavailable(this.stall));
    for (let spare = this.idle.pop(); spare !== undefined; spare = this.idle.pop()) {
      if (performance.now() - spare.link.answeredAt < STALE_AFTER_MS) return Promise.resolve(spare.link);
      spare.link.destroy("silent for too long");
    }
    if (this.waiters.length >= MAX_WAITING) return Promise.reject(overloaded());
    return new Promise((resolve, reject) => {
      this.waiters.push({ resolve, reject, ticks: 0 });
      this.grow();
    });
  }

  release(link: Link): void {
    if (link.fault !== undefined) return;
    const waiter = this.waiters.shift();
    if (waiter) waiter.resolve(link);
    else this.idle.push({ link, since: performance.now() });
  }

  tick(): void {
    const now = performance.now();
    if (this.idle[0] && now - this.idle[0].since > UNUSED_MS) this.idle[0].link.end();
    for (const link of this.links) {
      if (link.busy) link.silentTicks++;
      // A ping that fails closes its link, which is all that there is to do.
      else if (now - link.answeredAt > PING_AFTER_MS) link.ping().catch(() => {});
    }
    for (const waiter of this.waiters) waiter.ticks++;
    while (this.waiters[0] && this.waiters[0].ticks > WAIT_TICKS) this.waiters.shift()?.reject(overloaded());
    this.refusedThisTick = false;
    this.grow();
    void this.inquire();
  }

  /** Fails every waiting request and every statement in flight. */
  close(cause: string): void {
    this.refuseWaiters(unavailable(cause));
    for (const link of this.links) link.busy ? link.destroy(cause) : link.end();
  }

  private grow(): void {
    while (!this.refusedThisTick && this.opening < this.waiters.length && this.links.size < this.size) this.open();
  }

  private open(): void {
    let opened = false;
    const link: Link = new Link(this.watch.host, () => {
      this.links.delete(link);
      this.idle = this.idle.filter((spare) => spare.link !== link);
      if (opened) this.grow();
    });
    this.links.add(link);
    this.opening++;
    this.prepare(link).then(
      () => {
        opened = true;
        this.opening--;
        this.release(link);
      },
      (error: Error) => {
        this.opening--;
        link.destroy("refused");
        // A server that is out of connections still serves those that it has, so requests wait for one of them.
        this.refusedThisTick = this.links.size > 0;
        if (!this.refusedThisTick) this.refuseWaiters(error);
      },
    );
  }

  /** The address may have moved since the pool was made, and writes must never go to two servers. */
  private async prepare(link: Link): Promise<void> {
    const [results] = await link.send({ sql: OPENING });
    const [row] = (results as unknown[]).at(-1) as { server: string }[];
    if (row?.server !== this.server) throw unavailable("its address has moved to another server");
  }

  /**
   * No timeout can tell a slow statement from one whose connection is half-open, but the server can:
   * it has dropped the second kind.
   */
  private async inquire(): Promise<void> {
    if (this.inquiring) return;
    const suspects = [...this.links].filter((link) => link.silentTicks >= SUSPECT_TICKS && link.threadId !== null);
    if (suspects.length === 0) {
      this.stall = undefined;
      return;
    }
    this.inquiring = true;
    const states = await this.watch.threadStates(suspects.map((link) => Number(link.threadId))).catch(() => undefined);
    this.inquiring = false;
    if (states === undefined) return;
    for (const link of suspects) if (!states.has(Number(link.threadId))) link.destroy("connection lost");
    this.stall = [...states.values()].find((state) => STALLED.test(state));
    if (this.stall !== undefined) this.refuseWaiters(unavailable(this.stall));
  }

  private refuseWaiters(error: Error): void {
    for (const waiter of this.waiters.splice(0)) waiter.reject(error);
  }
}

function overloaded(): Problem {
  return new Problem("overloaded", "Too many requests wait for the database. Try again shortly.");
}
