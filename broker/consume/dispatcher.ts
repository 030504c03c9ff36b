import { MINUTE_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { NEVER_READY } from "../../db/queue/delivery-rows.ts";
import { readGroupHeads } from "../../db/queue/group-heads.ts";
import type { Move } from "../../domain/delivery.ts";
import type { Broker } from "../broker.ts";
import { type CachedTopic, catalogOf, StaleCatalog } from "../engine/catalog/cache.ts";
import type { CachedGroup } from "../engine/catalog/lookup.ts";
import { groupCommitOf } from "../group-commit.ts";
import { perBroker } from "../per-broker.ts";
import { type Claim, type ClaimResult, newFresh, type PullTerms } from "./claim.ts";
import { Line, type News } from "./line.ts";
import { WaitingPull } from "./waiting-pull.ts";

/** Holds this node's pulls in memory, and claims for them only when their group may have work. */
export class Dispatcher {
  readonly lines = new Map<number, Line>();
  private readonly broker: Broker;
  private readonly claiming = new Map<Claim, Line>();
  private closed = false;

  constructor(broker: Broker) {
    this.broker = broker;
  }

  wait(cached: CachedGroup, terms: PullTerms, waitMs: number): WaitingPull {
    const line = this.lines.get(cached.group.id) ?? new Line(cached, this.broker, (changed) => this.consider(changed));
    this.lines.set(cached.group.id, line);
    if (cached.topic.version >= line.topic.version) line.adopt(cached);
    line.usedAt = performance.now();
    const pull = new WaitingPull(terms, this.closed ? 0 : waitMs, line);
    line.pulls.add(pull);
    this.consider(line);
    return pull;
  }

  tell(groupId: number, news: News): void {
    this.lines.get(groupId)?.hear(news);
  }

  /** Brings the lines of a changed topic up to date. If that fails, their next claim finds them stale again. */
  refresh(topicName: string): void {
    const lines = [...this.lines.values()].filter(({ topic }) => topic.name === topicName);
    for (const line of lines) line.confirm();
    this.adoptCurrent(lines).catch(() => {});
  }

  /** One query for all waiting pulls, to find what other nodes have done. */
  async watch(): Promise<void> {
    const waiting: Line[] = [];
    for (const line of this.lines.values()) {
      if (line.pulls.size > 0) waiting.push(line);
      else if (performance.now() - line.usedAt > MINUTE_MS) this.drop(line);
    }
    const quiet = waiting.filter((line) => !line.claiming);
    if (quiet.length === 0) return;
    const heads = new Map(
      (
        await readGroupHeads(
          this.broker.db,
          quiet.map(({ group }) => group.id),
        )
      ).map((head) => [head.groupId, head]),
    );
    const stale = quiet.filter(({ group, topic }) => heads.get(group.id)?.topicVersion !== topic.version);
    for (const { topic } of stale) catalogOf(this.broker).discard(topic);
    const now = this.broker.clock.now();
    for (const line of quiet) {
      const { readyAt = NEVER_READY, topicVersion } = heads.get(line.group.id) ?? {};
      if (topicVersion === line.topic.version) line.confirm();
      if (readyAt <= now) line.lookAgain();
      else if (readyAt !== NEVER_READY) line.expectAt(readyAt);
    }
    await this.adoptCurrent(stale);
  }

  /** For those of the lines that still need one, in one order on all nodes. */
  beginClaims(lines: Line[]): Claim[] {
    return lines
      .sort((a, b) => a.group.id - b.group.id)
      .flatMap((line) => {
        line.queued = false;
        return line.needsClaim() ? this.begin(line, true) : [];
      });
  }

  /** For the idle lines that these moves bring new deliveries to. `verified` are the topics known to be current. */
  beginHandOffs(moves: readonly Move[], verified: ReadonlySet<CachedTopic>): Claim[] {
    const claims: Claim[] = [];
    for (const move of moves) {
      const line = this.lines.get(newFresh(move)?.groupId ?? 0);
      if (line && verified.has(line.topic) && line.takesHandOff()) claims.push(this.begin(line, false));
    }
    return claims;
  }

  finishClaims(claims: readonly Claim[], results: readonly ClaimResult[]): void {
    for (const [index, claim] of claims.entries()) this.end(claim).finishClaim(results[index] as ClaimResult);
  }

  /** After a rollback. An unforeseen error may be another request's fault, so it fails only a claim that ran `alone`. */
  async abandonClaims(claims: readonly Claim[], error: unknown, alone: boolean): Promise<void> {
    const lines = claims.map((claim) => this.end(claim));
    let failure = alone || error instanceof Problem ? error : undefined;
    if (error instanceof StaleCatalog) failure = await this.adoptCurrent(lines).catch((cause: unknown) => cause);
    for (const line of lines) {
      line.abandonClaim(failure);
      if (this.lines.get(line.group.id) !== line) this.drop(line);
    }
  }

  close(): void {
    this.closed = true;
    for (const line of this.lines.values()) {
      line.dispose();
      for (const pull of line.pulls) pull.stopWaiting();
    }
  }

  private drop(line: Line): void {
    line.dispose();
    if (this.lines.get(line.group.id) === line) this.lines.delete(line.group.id);
    for (const pull of line.pulls) if (!pull.inClaim) pull.finish(null);
  }

  private async adoptCurrent(lines: readonly Line[]): Promise<void> {
    const catalog = catalogOf(this.broker);
    for (const line of lines) {
      let topic = await catalog.get(line.topic.name);
      if (topic?.groups.get(line.group.name)?.id !== line.group.id) topic = await catalog.reload(line.topic.name);
      const group = topic?.groups.get(line.group.name);
      if (topic && group?.id === line.group.id) line.adopt({ topic, group });
      else this.drop(line);
    }
  }

  private consider(line: Line): void {
    if (line.queued || !line.needsClaim()) return;
    line.queued = true;
    groupCommitOf(this.broker).claim(line);
  }

  private begin(line: Line, look: boolean): Claim {
    const claim = line.beginClaim(look);
    this.claiming.set(claim, line);
    return claim;
  }

  private end(claim: Claim): Line {
    const line = this.claiming.get(claim) as Line;
    this.claiming.delete(claim);
    return line;
  }
}

export const dispatcherOf: (broker: Broker) => Dispatcher = perBroker((broker) => new Dispatcher(broker));
