import type { Ack, Extend, ReceiptResult } from "../../contract/consume.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { untilCurrent } from "../engine/catalog/cache.ts";
import { cachedGroup } from "../engine/catalog/lookup.ts";
import { groupCommitOf } from "../group-commit.ts";
import { attendanceOf } from "../upkeep/attendance.ts";
import type { Word } from "./answer.ts";

function answer(
  broker: Broker,
  actor: Actor,
  topic: string,
  group: string,
  words: readonly Word[],
): Promise<ReceiptResult[]> {
  authorize(actor, "consume", topic);
  return untilCurrent(async () => {
    const cached = await cachedGroup(broker, topic, group);
    attendanceOf(broker).noteActivity(cached.group);
    return groupCommitOf(broker).answer({ ...cached, words });
  });
}

export async function ack(
  broker: Broker,
  actor: Actor,
  topic: string,
  group: string,
  acks: readonly Ack[],
): Promise<ReceiptResult[]> {
  return answer(broker, actor, topic, group, acks);
}

export async function extend(
  broker: Broker,
  actor: Actor,
  topic: string,
  group: string,
  { receipts, leaseMs = null }: Extend,
): Promise<ReceiptResult[]> {
  return answer(
    broker,
    actor,
    topic,
    group,
    receipts.map((receipt) => ({ receipt, outcome: "extend", leaseMs })),
  );
}
