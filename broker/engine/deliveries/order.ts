import { isFinished } from "../../../contract/states.ts";
import { lockDeliveries, WAITING_TABLES } from "../../../db/queue/find-deliveries.ts";
import {
  deleteOrderKeys,
  insertOrderKeys,
  lockNextInOrder,
  lockOrderKeys,
  type OrderKeyRow,
  updateOrderKeys,
} from "../../../db/queue/order-keys.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { type Delivery, FIRST_IN_ORDER, type Move, orderKeyName } from "../../../domain/delivery.ts";

interface LockedKey extends OrderKeyRow {
  /** Whether the table has its row. */
  stored: boolean;
  /** The position of a head that has left. */
  vacatedSeq?: number;
  /** A head that a delivery from a group's catch-up has overtaken. */
  overtakenId?: number;
}

function leave(key: LockedKey, messageId: number | null): void {
  key.length--;
  if (key.headId !== messageId) return;
  key.vacatedSeq = key.headSeq ?? undefined;
  key.headId = key.headSeq = null;
}

function join(key: LockedKey, delivery: Delivery): void {
  delivery.orderSeq ??= key.length > 0 ? key.nextSeq++ : FIRST_IN_ORDER;
  const overtakes = key.headSeq !== null && delivery.orderSeq < key.headSeq;
  if (overtakes) key.overtakenId = key.headId ?? undefined;
  delivery.blocked = key.length > 0 && !overtakes;
  key.length = Math.max(key.length, 0) + 1;
  if (delivery.blocked) return;
  key.headId = delivery.messageId;
  key.headSeq = delivery.orderSeq;
}

/**
 * The order keys that a transaction changes. All of a key's deliveries but its head are blocked, which keeps them out
 * of the range that a claim reads, so a stuck key costs other keys nothing.
 */
export class OrderKeys {
  private readonly tx: Transaction;
  private readonly groupOf: (id: number) => StoredGroup;
  private readonly keys = new Map<string, LockedKey>();
  private readonly placed = new Set<Move>();

  constructor(tx: Transaction, groupOf: (id: number) => StoredGroup) {
    this.tx = tx;
    this.groupOf = groupOf;
  }

  /** Before moves are written: takes deliveries out of their key's order, or gives them a position in it. */
  async place(moves: readonly Move[]): Promise<void> {
    const leaving: Delivery[] = [];
    const joining: Delivery[] = [];
    for (const move of moves) {
      const { before, after } = move;
      const delivery = after ?? before;
      // A deleted group's keys are dropped all at once.
      if (delivery?.orderKey == null || this.placed.has(move) || !this.groupOf(delivery.groupId).live) continue;
      this.placed.add(move);
      const wasInOrder = before?.orderSeq != null;
      if (wasInOrder === this.staysInOrder(move)) continue;
      (wasInOrder ? leaving : joining).push(delivery);
      if (wasInOrder && after) Object.assign(after, { orderSeq: null, blocked: false });
    }
    await this.lock([...leaving, ...joining]);
    for (const delivery of leaving) leave(this.keys.get(orderKeyName(delivery)) as LockedKey, delivery.messageId);
    for (const delivery of joining) join(this.keys.get(orderKeyName(delivery)) as LockedKey, delivery);
  }

  /** Takes out heads that have no row any more, if they still head their keys. */
  async dropHeads(rows: readonly OrderKeyRow[]): Promise<void> {
    await this.lock(rows);
    for (const row of rows) {
      const key = this.keys.get(orderKeyName(row)) as LockedKey;
      if (key.headId === row.headId) leave(key, row.headId);
    }
  }

  /** After moves are written: the moves that give each key the right head. */
  async advance(): Promise<Move[]> {
    const unsettled = [...this.keys.values()].filter(
      (key) => key.overtakenId !== undefined || (key.headId === null && key.length > 0),
    );
    return (await Promise.all(unsettled.map((key) => this.advanceKey(key)))).flat();
  }

  save(): void {
    const keys = [...this.keys.values()];
    deleteOrderKeys(
      this.tx,
      keys.filter(({ stored, length }) => stored && length <= 0),
    );
    updateOrderKeys(
      this.tx,
      keys.filter(({ stored, length }) => stored && length > 0),
    );
    insertOrderKeys(
      this.tx,
      keys.filter(({ stored, length }) => !stored && length > 0),
    );
  }

  private staysInOrder({ before, after }: Move): boolean {
    if (!after || after.archivedAt !== null) return false;
    if (!isFinished(after.state)) return true;
    const wasHead = before?.orderSeq != null && !before.blocked;
    return after.state === "dead" && wasHead && this.groupOf(after.groupId).settings.onOrderedDead === "block";
  }

  private async lock(deliveries: readonly Pick<Delivery, "groupId" | "orderKey">[]): Promise<void> {
    const missing: LockedKey[] = [];
    for (const delivery of deliveries) {
      if (this.keys.has(orderKeyName(delivery))) continue;
      const { groupId, orderKey } = delivery as Delivery & { orderKey: string };
      const key = { groupId, orderKey, headId: null, headSeq: null, nextSeq: 0, length: 0, stored: false };
      this.keys.set(orderKeyName(key), key);
      missing.push(key);
    }
    if (missing.length === 0) return;
    // On Node.js 20, a field added after a spread gives each object a shape of its own, which is slow.
    for (const row of await lockOrderKeys(this.tx, missing)) this.keys.set(orderKeyName(row), { stored: true, ...row });
  }

  private async advanceKey(key: LockedKey): Promise<Move[]> {
    const { groupId, overtakenId } = key;
    if (overtakenId !== undefined) {
      key.overtakenId = undefined;
      const overtaken = await lockDeliveries(this.tx, [{ groupId, messageId: overtakenId }], WAITING_TABLES);
      return overtaken.map((before) => ({ before, after: { ...before, blocked: true } }));
    }
    const next = await lockNextInOrder(this.tx, key, key.vacatedSeq ?? Number.MIN_SAFE_INTEGER);
    // The purge of a deleted group, or an edit by hand, takes deliveries from a key unannounced.
    if (!next) key.length = 0;
    key.headId = next?.messageId ?? null;
    key.headSeq = next?.orderSeq ?? null;
    return next ? [{ before: next, after: { ...next, blocked: false } }] : [];
  }
}
