import { ORIGIN_HEADERS } from "../../contract/links.ts";
import type { Relative, TracedDelivery, TracedMessage } from "../../contract/look/deliveries.ts";
import { Problem } from "../../contract/problem.ts";
import { DEAD_REASONS } from "../../contract/states.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { originOf, readCopyIds } from "../../db/insight/copies.ts";
import { readGroups, readTopicsById } from "../../db/queue/catalog.ts";
import { readHistory } from "../../db/queue/history.ts";
import { readMessageHeads, readMessages } from "../../db/queue/messages.ts";
import type { Queryable } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { MessageHead } from "../../domain/message.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import { omittedAttempts, timelineOf } from "../engine/deliveries/timeline.ts";
import { presentMessage } from "../engine/messages/present.ts";
import type { Ground } from "../ground/ground.ts";
import { byGroup } from "../insight/rates.ts";
import { requireBodies, Scope } from "../insight/scope.ts";
import { factsOf } from "./present.ts";
import { deliveriesOf } from "./scan/by-message.ts";
import { whyNotReached, whyWaiting } from "./waiting.ts";

const MOST_COPIES = 100;

interface Visible {
  head: MessageHead;
  topic: StoredTopic;
}

/** A message outside the actor's topics is as absent as one that never was. */
async function readVisible(view: Queryable, actor: Actor, ids: readonly number[]): Promise<Visible[]> {
  const heads = [...(await readMessageHeads(view, ids)).values()];
  if (heads.length === 0) return [];
  const topics = await readTopicsById(
    view,
    heads.map(({ topicId }) => topicId),
  );
  return heads.flatMap((head) => {
    const topic = topics.find(({ id }) => id === head.topicId);
    return topic?.live && coversTopic(actor, topic.name) ? { head, topic } : [];
  });
}

async function requireMessage(view: Queryable, actor: Actor, id: string): Promise<Visible> {
  const [found] = await readVisible(view, actor, [Number(id)]);
  if (found) return found;
  throw new Problem("message_not_found", `There is no message ${id}. It may have been deleted, by hand or by age.`);
}

function relative({ head, topic }: Visible, copy: MessageHead): Relative {
  const headers = copy.fields?.headers ?? {};
  const forwarded = DEAD_REASONS.some((reason) => reason === headers[ORIGIN_HEADERS.reason]);
  return {
    id: String(head.id),
    topic: topic.name,
    group: headers[ORIGIN_HEADERS.group] ?? null,
    kind: forwarded ? "forwarded" : "edited",
  };
}

async function relativesOf(
  view: Queryable,
  actor: Actor,
  head: MessageHead,
): Promise<Pick<TracedMessage, "origin" | "copies">> {
  const originId = originOf(head);
  const copyIds = await readCopyIds(view, head.id, MOST_COPIES);
  const related = await readVisible(view, actor, originId === null ? copyIds : [originId, ...copyIds]);
  // An export from another installation brings its ids along.
  const origin = related.find(
    (one) =>
      one.head.id === originId && one.topic.name === (head.fields?.headers?.[ORIGIN_HEADERS.topic] ?? one.topic.name),
  );
  return {
    origin: origin ? relative(origin, head) : null,
    copies: related.filter((one) => one.head.id !== originId).map((copy) => relative(copy, copy.head)),
  };
}

async function traceDeliveries(
  view: Queryable,
  scope: Scope,
  head: MessageHead,
  now: number,
): Promise<TracedDelivery[]> {
  const [deliveries, rows] = await Promise.all([
    deliveriesOf(view, scope, [head]),
    readHistory(view, head.id).then(byGroup),
  ]);
  const reasons = await whyWaiting(view, scope, deliveries, now);
  return deliveries.map((delivery) => ({
    ...factsOf(scope, delivery),
    expiresAt: isoTimeOrNull(delivery.expiresAt),
    leaseExpiresAt: isoTimeOrNull(delivery.leaseExpiresAt),
    waiting: reasons.get(delivery.groupId) ?? null,
    history: timelineOf(head, delivery, rows.get(delivery.groupId) ?? []),
    omittedAttempts: omittedAttempts(delivery),
  }));
}

async function readBody(view: Queryable, id: number): Promise<Buffer> {
  const body = (await readMessages(view, [id])).get(id)?.body ?? "";
  return Buffer.isBuffer(body) ? body : Buffer.from(body);
}

export function getMessage(ground: Ground, actor: Actor, id: string, maxBodyBytes?: number): Promise<TracedMessage> {
  authorize(actor, "read");
  return ground.db.snapshot(async (view) => {
    const { head, topic } = await requireMessage(view, actor, id);
    const groups = await readGroups(view, [topic.id]);
    const tooLarge = head.size > (maxBodyBytes ?? head.size) ? "too_large" : null;
    const bodyOmitted = actor.seesBodies ? tooLarge : "forbidden";
    const [body, deliveries, relatives] = await Promise.all([
      bodyOmitted ? undefined : readBody(view, head.id),
      traceDeliveries(view, new Scope([topic], groups), head, ground.clock.now()),
      relativesOf(view, actor, head),
    ]);
    const reached = new Set(deliveries.map(({ group }) => group));
    return {
      ...presentMessage(topic.name, { ...head, body }),
      size: head.size,
      binary: head.fields?.binary === true,
      bodyOmitted,
      deliveries: deliveries.sort((a, b) => a.group.localeCompare(b.group)),
      notReached: groups
        .filter(({ name }) => !reached.has(name))
        .map((group) => ({ group: group.name, reason: whyNotReached(group, head) })),
      ...relatives,
    };
  });
}

export function getMessageBody(ground: Ground, actor: Actor, id: string): Promise<Buffer> {
  authorize(actor, "read");
  requireBodies(actor);
  return ground.db.snapshot(async (view) => readBody(view, (await requireMessage(view, actor, id)).head.id));
}
