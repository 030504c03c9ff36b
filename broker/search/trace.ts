import { SCHEDULE_HEADERS } from "../../contract/links.ts";
import { byGroup } from "../../contract/lists.ts";
import type { Relative, TracedDelivery, TracedMessage } from "../../contract/look/deliveries.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { readGroups } from "../../db/queue/catalog.ts";
import { readHistory } from "../../db/queue/history.ts";
import { readMessages, readPublisherId } from "../../db/queue/messages.ts";
import { readOutputs } from "../../db/queue/outputs.ts";
import type { Queryable } from "../../db/session.ts";
import { refKey } from "../../domain/delivery.ts";
import { isForTopic, type MessageHead } from "../../domain/message.ts";
import { type Actor, authorize, holds } from "../access/actor.ts";
import { findReturns, hasReturnedFromElsewhere } from "../engine/deliveries/returns.ts";
import { omittedAttempts, timelineOf } from "../engine/deliveries/timeline.ts";
import type { QueueContext } from "../engine/engine.ts";
import { presentMessage } from "../engine/messages/present.ts";
import type { Ground } from "../ground/ground.ts";
import { requireBodies, Scope } from "../insight/scope.ts";
import { awaitFinish } from "./await-finish.ts";
import type { Link } from "./links.ts";
import { whyNotReached } from "./not-reached.ts";
import { outputsOf } from "./outputs.ts";
import { factsOf } from "./present.ts";
import { readChildren, readParent, requireMessage, type VisibleMessage } from "./relatives.ts";
import { deliveriesOf } from "./scan/by-message.ts";
import { whyWaiting } from "./waiting.ts";

const MOST_COPIES = 100;

function relative({ head, topic }: VisibleMessage, link: Link | null): Relative[] {
  if (!link || link.kind === "handled") return [];
  const kind = link.kind === "edited" ? "edited" : "forwarded";
  return [
    {
      id: String(head.id),
      topic: topic.name,
      group: link.group ?? null,
      kind,
      died: link.kind === "dead_lettered" || undefined,
    },
  ];
}

async function copiesOf(
  view: Queryable,
  actor: Actor,
  message: VisibleMessage,
): Promise<Pick<TracedMessage, "origin" | "copies">> {
  const [parent, { children }] = await Promise.all([
    readParent(view, actor, message),
    readChildren(view, actor, [message], MOST_COPIES),
  ]);
  return {
    origin: (parent && relative(parent, message.link)[0]) ?? null,
    copies: children.flatMap((child) => relative(child, child.link)),
  };
}

async function traceDeliveries(
  view: Queryable,
  scope: Scope,
  head: MessageHead,
  now: number,
  withOutputs: boolean,
): Promise<TracedDelivery[]> {
  const [deliveries, rows, outputs] = await Promise.all([
    deliveriesOf(view, scope, [head]),
    readHistory(view, head.id).then(byGroup),
    withOutputs ? readOutputs(view, head.id) : [],
  ]);
  const reasons = await whyWaiting(view, scope, deliveries, now);
  const returns = await findReturns(view, deliveries, new Map([[head.id, head]]));
  return deliveries.map((delivery) => ({
    ...factsOf(scope, delivery),
    expiresAt: isoTimeOrNull(delivery.expiresAt),
    leaseExpiresAt: isoTimeOrNull(delivery.leaseExpiresAt),
    returnsTo: hasReturnedFromElsewhere(head, delivery) ? undefined : returns.get(delivery)?.name,
    waiting: reasons.get(refKey(delivery))?.[0] ?? null,
    waitingReasons: reasons.get(refKey(delivery)) ?? [],
    ...outputsOf(delivery, outputs),
    history: timelineOf(head, delivery, rows.get(delivery.groupId) ?? []),
    omittedAttempts: omittedAttempts(delivery),
  }));
}

async function readBody(view: Queryable, id: number): Promise<Buffer> {
  const body = (await readMessages(view, [id])).get(id)?.body ?? "";
  return Buffer.isBuffer(body) ? body : Buffer.from(body);
}

/** A token that may only publish can read the messages that it published. Any other id is refused alike, stored or not. */
async function authorizeMessage(db: Queryable, actor: Actor, id: string): Promise<void> {
  const mayOwn = !holds(actor, "read") && holds(actor, "publish") && actor.tokenId !== undefined;
  if (!mayOwn || (await readPublisherId(db, Number(id))) !== actor.tokenId) authorize(actor, "read");
}

export async function getMessage(
  queue: QueueContext,
  actor: Actor,
  id: string,
  { maxBodyBytes, outputs, waitMs }: { maxBodyBytes?: number; outputs: boolean; waitMs: number },
  onHangUp: (listener: () => void) => void,
): Promise<TracedMessage> {
  await authorizeMessage(queue.db, actor, id);
  if (waitMs > 0) await awaitFinish(queue, (await requireMessage(queue.db, actor, id)).head.id, waitMs, onHangUp);
  return queue.db.snapshot(async (view) => {
    const message = await requireMessage(view, actor, id);
    const { head, topic } = message;
    const groups = await readGroups(view, [topic.id]);
    const tooLarge = head.size > (maxBodyBytes ?? head.size) ? "too_large" : null;
    // Whoever runs a schedule may follow its message, but did not write the body.
    const isOthers = !holds(actor, "read") && head.fields?.headers?.[SCHEDULE_HEADERS.name] !== undefined;
    const bodyOmitted = actor.seesBodies && !isOthers ? tooLarge : "forbidden";
    const [body, deliveries, relatives] = await Promise.all([
      bodyOmitted ? undefined : readBody(view, head.id),
      traceDeliveries(view, new Scope([topic], groups), head, queue.clock.now(), outputs && actor.seesBodies),
      holds(actor, "read") ? copiesOf(view, actor, message) : { origin: null, copies: [] },
    ]);
    const reached = new Set(deliveries.map(({ group }) => group));
    return {
      ...presentMessage(topic.name, { ...head, body }),
      size: head.size,
      binary: head.fields?.binary === true,
      bodyOmitted,
      deliveries: deliveries.sort((a, b) => a.group.localeCompare(b.group)),
      notReached: groups
        .filter(({ name, queue }) => !reached.has(name) && !queue && head.fields?.exchange === undefined)
        .map((group) => ({ group: group.name, reason: whyNotReached(group, head) })),
      awaitsFirstGroup: !topic.hadGroup && isForTopic(head) && head.fields?.withdrawnBy === undefined,
      ...relatives,
    };
  });
}

export function getMessageBody(ground: Ground, actor: Actor, id: string): Promise<Buffer> {
  authorize(actor, "read");
  requireBodies(actor);
  return ground.db.snapshot(async (view) => readBody(view, (await requireMessage(view, actor, id)).head.id));
}
