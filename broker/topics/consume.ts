import type { Ack, Extend, Pull, Pulled, ReceiptResult } from "../../contract/consume.ts";
import { Problem } from "../../contract/problem.ts";
import type { Actor } from "../access/actor.ts";
import type { Answer } from "../engine/ack.ts";
import type { PullTerms } from "../engine/claims/terms.ts";
import { readReceipt } from "../engine/deliveries/receipt.ts";
import type { QueueContext } from "../engine/engine.ts";
import { type GroupName, type PullOptions, presentPulled } from "../engine/pull.ts";
import { createGroupIfAbsent } from "./put-group.ts";

type Caller = Pick<PullOptions, "onHangUp" | "alongside"> & Pick<PullTerms, "maxBytes">;

/** A pull in the words of the API. It creates a group that is missing, unless told not to. */
export async function pull(
  queue: QueueContext,
  actor: Actor,
  name: GroupName,
  request: Pull,
  { maxBytes, ...caller }: Caller = {},
): Promise<Pulled> {
  const { max, leaseMs = null, consumer = null, version = null } = request;
  const terms = { max: max ?? 1, maxBytes, leaseMs, consumer, version, autoAck: request.autoAck ?? false };
  const settings = request.create ?? true;
  const create =
    settings && queue.options.autoCreate
      ? (): Promise<void> =>
          createGroupIfAbsent(queue, actor, name.topic, name.group, settings === true ? {} : settings)
      : undefined;
  return presentPulled(
    name,
    await queue.engine.puller.pull(actor, name, terms, { waitMs: request.waitMs ?? 0, create, ...caller }),
  );
}

/** Each `result` must be JSON text. */
export function ack(
  { engine }: QueueContext,
  actor: Actor,
  name: GroupName,
  acks: readonly Ack[],
): Promise<ReceiptResult[]> {
  const answers = acks.map(({ receipt, outcome, error, cause, delayMs, pauseMs, result }): Answer => {
    const { leaseId, messageId } = readReceipt(receipt);
    return { leaseId, messageId, outcome, error, cause, delayMs, pauseMs, output: result as string | undefined };
  });
  return engine.puller.answer(actor, name, answers);
}

/** The same, where a problem stands for an ack that is not valid. */
export async function ackValid(
  queue: QueueContext,
  actor: Actor,
  name: GroupName,
  given: readonly (Ack | Problem)[],
): Promise<ReceiptResult[]> {
  const valid = given.filter((one): one is Ack => !(one instanceof Problem));
  const results = (await ack(queue, actor, name, valid)).values();
  return given.map((one) =>
    one instanceof Problem ? { status: "invalid", detail: one.message } : (results.next().value as ReceiptResult),
  );
}

/** A pull that may bring acks. Where it can, it shares their transaction. */
export async function ackAndPull(
  queue: QueueContext,
  actor: Actor,
  name: GroupName,
  request: Pull,
  caller: Caller,
): Promise<Pulled> {
  const { acks } = request;
  if (!acks) return pull(queue, actor, name, request, caller);
  if (acks.length === 0) return { ...(await pull(queue, actor, name, request, caller)), results: [] };
  const alongside = ackValid(queue, actor, name, acks);
  // One that does not wait must still see what its acks unblock, and what `autoAck` has taken cannot be given back.
  if (!request.waitMs || request.autoAck) await alongside;
  const [results, pulled] = await Promise.all([
    alongside,
    pull(queue, actor, name, { ...request, create: false }, { ...caller, alongside }),
  ]);
  return { ...pulled, results };
}

/** `progress` has JSON text, or nothing, for each receipt. */
export function extend(
  { engine }: QueueContext,
  actor: Actor,
  name: GroupName,
  { receipts, leaseMs, progress }: Extend,
): Promise<ReceiptResult[]> {
  const answers = receipts.map(
    (receipt, index): Answer => ({
      ...readReceipt(receipt),
      outcome: "extend",
      leaseMs,
      output: (progress as (string | undefined)[] | undefined)?.[index],
    }),
  );
  return engine.puller.answer(actor, name, answers);
}
