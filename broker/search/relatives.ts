import { Problem } from "../../contract/problem.ts";
import { readChildIds } from "../../db/insight/copies.ts";
import { readTopicsById } from "../../db/queue/catalog.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import type { Queryable } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { MessageHead } from "../../domain/message.ts";
import { type Actor, coversTopic } from "../access/actor.ts";
import { type Link, linkOf } from "./links.ts";

export interface VisibleMessage {
  head: MessageHead;
  topic: StoredTopic;
  link: Link | null;
}

/** A message outside the actor's topics is treated as if it did not exist. Lowest id first. */
async function readVisible(view: Queryable, actor: Actor, ids: readonly number[]): Promise<VisibleMessage[]> {
  const heads = [...(await readMessageHeads(view, ids)).values()].sort((a, b) => a.id - b.id);
  if (heads.length === 0) return [];
  const topics = await readTopicsById(view, [...new Set(heads.map(({ topicId }) => topicId))]);
  return heads.flatMap((head) => {
    const topic = topics.find(({ id }) => id === head.topicId);
    return topic?.live && coversTopic(actor, topic.name) ? { head, topic, link: linkOf(head) } : [];
  });
}

export async function requireMessage(view: Queryable, actor: Actor, id: string): Promise<VisibleMessage> {
  const [found] = await readVisible(view, actor, [Number(id)]);
  if (found) return found;
  throw new Problem("message_not_found", `There is no message ${id}. It may have been deleted, by hand or by age.`);
}

/** An export from another installation brings its ids along, so the topic must agree too. */
function isParent({ head, topic }: VisibleMessage, { link }: VisibleMessage): boolean {
  return link?.parentId === head.id && (link.topic ?? topic.name) === topic.name;
}

export async function readParent(
  view: Queryable,
  actor: Actor,
  child: VisibleMessage,
): Promise<VisibleMessage | undefined> {
  const found = child.link ? await readVisible(view, actor, [child.link.parentId]) : [];
  return found.find((parent) => isParent(parent, child));
}

/** The first `most` children of each parent, and whether any has more. */
export async function readChildren(
  view: Queryable,
  actor: Actor,
  parents: readonly VisibleMessage[],
  most: number,
): Promise<{ children: VisibleMessage[]; more: boolean }> {
  const lists = await Promise.all(parents.map(({ head }) => readChildIds(view, head.id, most + 1)));
  const found = await readVisible(
    view,
    actor,
    lists.flatMap((ids) => ids.slice(0, most)),
  );
  return {
    children: found.filter((child) => parents.some((parent) => isParent(parent, child))),
    more: lists.some((ids) => ids.length > most),
  };
}
