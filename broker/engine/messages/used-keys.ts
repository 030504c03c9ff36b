import { createHash } from "node:crypto";
import { LIMITS } from "../../../contract/limits.ts";
import { Problem } from "../../../contract/problem.ts";
import {
  DEDUP_KEY,
  deletePublishKeys,
  IDEMPOTENCY_KEY,
  insertPublishKeys,
  type PublishKeyRef,
  type PublishKeyRow,
  readPublishKeys,
} from "../../../db/queue/publish-keys.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredTopic } from "../../../domain/catalog.ts";

/** A request's `Idempotency-Key`, and a digest by which a repeat is told from a different request. */
export interface Idempotency {
  key: string;
  digest: string;
  /** How long a repeat is known, if not for the usual time. */
  windowMs?: number;
}

export function idempotencyOf(key: string, request: string): Idempotency {
  if (Buffer.byteLength(key) > LIMITS.keyBytes) {
    throw new Problem("limit_exceeded", `The Idempotency-Key is over the limit of ${LIMITS.keyBytes} bytes.`);
  }
  return { key, digest: createHash("sha256").update(request).digest("base64") };
}

function idempotencyConflict(): Problem {
  const detail = "This Idempotency-Key was used with a different body. Use a new key for a new request.";
  return new Problem("idempotency_conflict", detail);
}

/** How a key's first answer is stored. */
export interface AnswerFormat<Answer> {
  encode(answer: Answer): string;
  decode(text: string): Answer;
}

interface Use<Answer> {
  digest: string | null;
  answer: Answer;
}

function nameOf({ topicId, kind, key }: PublishKeyRef): string {
  return `${topicId}:${kind}:${key}`;
}

/**
 * The idempotency and dedup keys of a transaction, with what each was first answered. A key that was not found, or not
 * looked up, is inserted as new. If it is not new, the unique index refuses it and the transaction runs again.
 */
export class UsedKeys<Answer> {
  private readonly tx: Transaction;
  private readonly format: AnswerFormat<Answer>;
  private readonly stored = new Map<string, PublishKeyRow>();
  private readonly added = new Map<string, PublishKeyRef & Use<Answer>>();

  constructor(tx: Transaction, format: AnswerFormat<Answer>) {
    this.tx = tx;
    this.format = format;
  }

  /** Returns those that are stored. */
  async lookUp(refs: readonly PublishKeyRef[]): Promise<PublishKeyRef[]> {
    const rows = await readPublishKeys(this.tx, refs);
    for (const row of rows) this.stored.set(nameOf(row), row);
    return rows;
  }

  /** The answer for the first message with this dedup key, if that is still within its window. */
  firstAnswer(topic: StoredTopic, key: string, now: number): Answer | undefined {
    const name = nameOf({ topicId: topic.id, kind: DEDUP_KEY, key });
    const row = this.usedAfter(name, now - topic.settings.dedupWindowMs);
    return row ? this.format.decode(row.answer) : this.added.get(name)?.answer;
  }

  /** What a request gets if its key is used: the first answer, or a conflict if that was for another request. */
  repeatAnswer(topic: StoredTopic, { key, digest, windowMs }: Idempotency, now: number): Answer | Problem | undefined {
    const name = nameOf({ topicId: topic.id, kind: IDEMPOTENCY_KEY, key });
    const row = this.usedAfter(name, now - (windowMs ?? LIMITS.idempotencyWindowMs));
    // Another route stores its answer in another format, so the digest is compared first.
    if (row) return row.digest === digest ? this.format.decode(row.answer) : idempotencyConflict();
    const added = this.added.get(name);
    return added && (added.digest === digest ? added.answer : idempotencyConflict());
  }

  add(
    topic: StoredTopic,
    kind: PublishKeyRef["kind"],
    key: string,
    answer: Answer,
    digest: string | null = null,
  ): void {
    const use = { topicId: topic.id, kind, key, digest, answer };
    this.added.set(nameOf(use), use);
  }

  /** Call it once the answers are complete. */
  save(usedAt: number): void {
    if (this.added.size === 0) return;
    deletePublishKeys(
      this.tx,
      [...this.stored].flatMap(([name, row]) => (this.added.has(name) ? row : [])),
    );
    const rows = [...this.added.values()].map(({ topicId, kind, key, digest, answer }) => ({
      topicId,
      kind,
      key,
      usedAt,
      digest,
      answer: this.format.encode(answer),
    }));
    insertPublishKeys(this.tx, rows);
  }

  private usedAfter(name: string, since: number): Use<string> | undefined {
    const row = this.stored.get(name);
    return row?.answer == null || row.usedAt <= since ? undefined : { digest: row.digest, answer: row.answer };
  }
}
