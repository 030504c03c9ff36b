import { isFinished } from "../../../contract/states.ts";
import { lockDeliveries } from "../../../db/queue/find-deliveries.ts";
import {
  lockNextInLine,
  lockOrderLines,
  type OrderKeyRef,
  type OrderLine,
  saveOrderLines,
} from "../../../db/queue/order-keys.ts";
import type { Delivery, Move } from "../../../domain/delivery.ts";
import type { Transition } from "./transition.ts";

interface ChangedLine extends OrderLine {
  /** The place of a head that has left. */
  vacatedSeq?: number;
  /** A head that a backfilled delivery has overtaken. */
  overtakenId?: number;
}

function nameOf({ groupId, orderKey }: { groupId: number; orderKey: string | null }): string {
  return `${groupId}:${orderKey}`;
}

function belongsInLine(t: Transition, { before, after }: Move): boolean {
  if (!after || after.archivedAt !== null) return false;
  if (!isFinished(after.state)) return true;
  const wasHead = before?.orderSeq != null && !before.blocked;
  return after.state === "dead" && wasHead && t.group(after.groupId).settings.onOrderedDead === "block";
}

function leave(line: ChangedLine, { messageId }: Delivery): void {
  line.length--;
  if (line.headId !== messageId) return;
  line.vacatedSeq = line.headSeq ?? undefined;
  line.headId = line.headSeq = null;
}

function join(line: ChangedLine, delivery: Delivery): void {
  delivery.orderSeq ??= line.nextSeq++;
  const overtakes = line.headSeq !== null && delivery.orderSeq < line.headSeq;
  if (overtakes) line.overtakenId = line.headId ?? undefined;
  delivery.blocked = line.length > 0 && !overtakes;
  line.length++;
  if (delivery.blocked) return;
  line.headId = delivery.messageId;
  line.headSeq = delivery.orderSeq;
}

/**
 * Before moves are written: takes deliveries out of their order key's line, or gives them a place in it. All but a
 * line's head are blocked, which keeps them out of the claim's index, so a stuck key costs other keys nothing.
 */
export async function takePlaces(t: Transition, moves: readonly Move[]): Promise<ChangedLine[]> {
  const leaving: Delivery[] = [];
  const joining: Delivery[] = [];
  const refs = new Map<string, OrderKeyRef>();
  for (const move of moves) {
    const { before, after } = move;
    const delivery = after ?? before;
    if (delivery?.orderKey == null) continue;
    if (after?.state === "dead") await t.loadGroupsOf([after]);
    const wasInLine = before?.orderSeq != null;
    if (wasInLine === belongsInLine(t, move)) continue;
    refs.set(nameOf(delivery), { groupId: delivery.groupId, orderKey: delivery.orderKey });
    (wasInLine ? leaving : joining).push(delivery);
    if (wasInLine && after) Object.assign(after, { orderSeq: null, blocked: false });
  }
  if (refs.size === 0) return [];
  const lines = new Map<string, ChangedLine>(
    (await lockOrderLines(t.tx, [...refs.values()])).map((line) => [nameOf(line), line]),
  );
  for (const delivery of leaving) leave(lines.get(nameOf(delivery)) as ChangedLine, delivery);
  for (const delivery of joining) join(lines.get(nameOf(delivery)) as ChangedLine, delivery);
  return [...lines.values()];
}

async function advance(t: Transition, line: ChangedLine): Promise<void> {
  if (line.overtakenId !== undefined) {
    const [overtaken] = await lockDeliveries(
      t.tx,
      [{ groupId: line.groupId, messageId: line.overtakenId }],
      ["detours"],
    );
    if (overtaken) t.move(overtaken, { ...overtaken, blocked: true });
  }
  if (line.headId !== null || line.length <= 0) return;
  const next = await lockNextInLine(t.tx, line, line.vacatedSeq ?? Number.MIN_SAFE_INTEGER);
  // Only the purge of a deleted group takes deliveries from a line unannounced.
  if (!next) line.length = 0;
  else {
    line.headId = next.messageId;
    line.headSeq = next.orderSeq;
    t.move(next, { ...next, blocked: false });
  }
}

/** After moves are written: unblocks the next delivery of each line that lost its head. */
export async function advanceLines(t: Transition, lines: ChangedLine[]): Promise<void> {
  if (lines.length === 0) return;
  await Promise.all(lines.map((line) => advance(t, line)));
  saveOrderLines(t.tx, lines);
}
