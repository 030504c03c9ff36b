import { LIMITS } from "../../contract/limits.ts";
import { DatabaseError, DUPLICATE_KEY } from "../../db/errors.ts";
import {
  DEDUP_KEY,
  IDEMPOTENCY_KEY,
  lockPublishKeys,
  type PublishKeyRef,
  savePublishKeys,
} from "../../db/queue/publish-keys.ts";
import type { CachedTopic } from "../engine/catalog/cache.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { PublishRequest } from "./admit.ts";
import type { Placement } from "./store.ts";

/** One message's part of the answer to a publish. */
export interface Slot {
  placed: Placement;
  duplicate: boolean;
}

interface Use {
  usedAt: number;
  digest: string | null;
  slots: Slot[];
}

/** `count` messages with consecutive ids and offsets that are otherwise alike, as those of a batch mostly are. */
type Run = [count: number, id: number, groups: number, duplicate: 0 | 1, partition?: number, offset?: number];

function encode(slots: readonly Slot[]): string {
  const runs: Run[] = [];
  for (const { placed, duplicate } of slots) {
    const { id, groups, partition, offset } = placed;
    const run = runs.at(-1);
    const alike = run && run[2] === groups && run[3] === Number(duplicate) && run[4] === partition;
    if (alike && run[1] + run[0] === id && (run[5] === undefined || run[5] + run[0] === offset)) run[0]++;
    else
      runs.push(
        partition === undefined
          ? [1, id, groups, duplicate ? 1 : 0]
          : [1, id, groups, duplicate ? 1 : 0, partition, offset],
      );
  }
  return JSON.stringify(runs);
}

function decode(answer: string): Slot[] {
  return (JSON.parse(answer) as Run[]).flatMap(([count, id, groups, duplicate, partition, offset]) =>
    Array.from({ length: count }, (_, step) => ({
      placed: { id: id + step, groups, partition, offset: offset === undefined ? undefined : offset + step },
      duplicate: duplicate === 1,
    })),
  );
}

function nameOf({ topicId, kind, key }: PublishKeyRef): string {
  return `${topicId}:${kind}:${key}`;
}

/**
 * The idempotency and dedup keys of a transaction's requests, locked, with what each was first answered. An idempotency
 * key is nearly always new, so the first try takes it to be, which saves a round trip.
 */
export class UsedKeys {
  private readonly t: Transition;
  private readonly locked: ReadonlyMap<string, PublishKeyRef>;
  private readonly uses = new Map<string, Use>();
  private readonly added: (PublishKeyRef & Use)[] = [];

  private constructor(t: Transition, locked: ReadonlyMap<string, PublishKeyRef>) {
    this.t = t;
    this.locked = locked;
  }

  static async lock(t: Transition, requests: readonly PublishRequest[]): Promise<UsedKeys> {
    const refs = new Map<string, PublishKeyRef>();
    const want = (ref: PublishKeyRef): unknown => refs.set(nameOf(ref), ref);
    for (const { topic, drafts, idempotency } of requests) {
      if (idempotency?.lookUp) want({ topicId: topic.id, kind: IDEMPOTENCY_KEY, key: idempotency.key });
      for (const { fields } of drafts)
        if (fields?.dedupKey) want({ topicId: topic.id, kind: DEDUP_KEY, key: fields.dedupKey });
    }
    const keys = new UsedKeys(t, refs);
    for (const row of await lockPublishKeys(t.tx, [...refs.values()], t.now)) {
      keys.uses.set(nameOf(row), { usedAt: row.usedAt, digest: row.digest, slots: decode(row.answer ?? "[]") });
    }
    return keys;
  }

  /** The key's first use, if that is still within its window. */
  find(topic: CachedTopic, kind: PublishKeyRef["kind"], key: string): Use | undefined {
    const use = this.uses.get(nameOf({ topicId: topic.id, kind, key }));
    const windowMs = kind === DEDUP_KEY ? topic.settings.dedupWindowMs : LIMITS.idempotencyWindowMs;
    return use && use.usedAt + windowMs > this.t.now ? use : undefined;
  }

  add(topic: CachedTopic, kind: PublishKeyRef["kind"], key: string, slots: Slot[], digest: string | null = null): void {
    const use = { topicId: topic.id, kind, key, usedAt: this.t.now, digest, slots };
    this.uses.set(nameOf(use), use);
    this.added.push(use);
  }

  /** Call it once the messages have their ids. */
  save(): void {
    if (this.added.length === 0) return;
    const rows = this.added.map((use) => ({ ...use, answer: encode(use.slots) }));
    for (const locked of [true, false]) {
      savePublishKeys(
        this.t.tx,
        rows.filter((row) => this.locked.has(nameOf(row)) === locked),
        locked,
      );
    }
  }
}

/** A request was refused without a look at its idempotency key, and may be the repeat of one that was stored. */
export class MayBeRepeat extends Error {}

/** Whether the transaction failed for taking idempotency keys to be new. If so, its next try will look them up. */
export function doubtKeys(error: unknown, requests: readonly PublishRequest[]): boolean {
  if (!(error instanceof MayBeRepeat || (error instanceof DatabaseError && error.errno === DUPLICATE_KEY)))
    return false;
  const trusted = requests.flatMap(({ idempotency }) => (idempotency && !idempotency.lookUp ? idempotency : []));
  for (const idempotency of trusted) idempotency.lookUp = true;
  return trusted.length > 0;
}
