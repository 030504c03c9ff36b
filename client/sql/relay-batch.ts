import { blamesMessage, isBadMessage } from "../ground/error.ts";
import type { Log, NewMessage, Published } from "../ground/interfaces.ts";
import { firstLine } from "../ground/log.ts";
import type { PublishOptions } from "../publish/producer.ts";
import { countTogether, isAction, type KeyActions, runAction } from "./outbox-actions.ts";
import { messageOf, type OutboxRow, type OutboxRows } from "./outbox-rows.ts";

export interface RelayPublisher extends Partial<KeyActions> {
  publishAll(topic: string, messages: NewMessage[], options?: PublishOptions): Promise<Published[]>;
}

export interface RelayCounts {
  published: number;
  /** Messages that the broker had already. */
  duplicates: number;
  /** Cancels and reschedules. */
  actions: number;
  /** Rows that the broker will never take. */
  refused: number;
}

interface Relaying {
  rows: OutboxRows;
  publisher: RelayPublisher;
  counts: RelayCounts;
  log: Log;
}

const ACTIONS_AT_ONCE = 16;

function isBadRow(error: unknown): boolean {
  return error instanceof TypeError || isBadMessage(error);
}

async function setAside({ rows, counts, log }: Relaying, row: OutboxRow, cause: unknown): Promise<void> {
  const error = firstLine(cause);
  await rows.refuse(row, error);
  counts.refused++;
  log.error({ row: row.id, topic: row.topic, key: row.message_key, error }, "set an outbox row aside");
}

/** Returns false after setting a row aside. */
async function publish(relaying: Relaying, batch: OutboxRow[]): Promise<boolean> {
  const [first] = batch;
  if (!first) return true;
  let published: Published[];
  try {
    published = await relaying.publisher.publishAll(first.topic, batch.map(messageOf), { failIfLocked: true });
  } catch (error) {
    if (batch.length > 1 && (isBadRow(error) || blamesMessage(error))) {
      const half = batch.length >> 1;
      return (await publish(relaying, batch.slice(0, half))) && publish(relaying, batch.slice(half));
    }
    if (!isBadRow(error)) throw error;
    await setAside(relaying, first, error);
    return false;
  }
  await relaying.rows.remove(batch);
  for (const { duplicate } of published) relaying.counts[duplicate ? "duplicates" : "published"]++;
  return true;
}

/** Returns false after setting a row aside. */
async function act(relaying: Relaying, batch: OutboxRow[]): Promise<boolean> {
  const { rows, publisher, counts } = relaying;
  const free: OutboxRow[] = [];
  for (const row of batch) if (!(await rows.holdIfBehind(row))) free.push(row);
  const outcomes = await Promise.allSettled(free.map((row) => runAction(publisher, row)));
  const done = free.filter((_, index) => outcomes[index]?.status === "fulfilled");
  if (done.length > 0) await rows.remove(done);
  counts.actions += done.length;
  for (const [index, outcome] of outcomes.entries()) {
    if (outcome.status === "fulfilled") continue;
    if (!isBadRow(outcome.reason)) throw outcome.reason;
    await setAside(relaying, free[index] as OutboxRow, outcome.reason);
  }
  return done.length === batch.length;
}

/**
 * Relays rows of one topic, and removes each before a later one of its key is sent. It stops after setting a row aside:
 * the rest must then be picked again, as some now have to wait.
 */
export async function relayBatch(relaying: Relaying, batch: OutboxRow[]): Promise<void> {
  for (const left = [...batch]; left.length > 0; ) {
    const together = left.splice(0, countTogether(left));
    const actions = together.filter(isAction);
    if (
      !(await publish(
        relaying,
        together.filter((row) => !actions.includes(row)),
      ))
    )
      return;
    while (actions.length > 0) if (!(await act(relaying, actions.splice(0, ACTIONS_AT_ONCE)))) return;
  }
}
