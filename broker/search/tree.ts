import { groupedBy } from "../../contract/lists.ts";
import type { MessageTree } from "../../contract/look/tree.ts";
import { isoTime } from "../../contract/values.ts";
import { readGroups } from "../../db/queue/catalog.ts";
import type { Queryable } from "../../db/session.ts";
import { refKey } from "../../domain/delivery.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { Scope } from "../insight/scope.ts";
import { factsOf, failuresOf } from "./present.ts";
import { readChildren, readParent, requireMessage, type VisibleMessage } from "./relatives.ts";
import { deliveriesOf } from "./scan/by-message.ts";
import { whyWaiting } from "./waiting.ts";

const MOST_ANCESTORS = 40;
const MOST_LEVELS = 80;
const MOST_CHILDREN = 50;
const MOST_MESSAGES = 200;
/** Each message is looked for in every group of its topic. */
const MOST_LOOK_UPS = 20_000;

/** The message and those above it. */
async function ancestryOf(view: Queryable, actor: Actor, message: VisibleMessage): Promise<VisibleMessage[]> {
  const ancestry: VisibleMessage[] = [];
  for (let next: VisibleMessage | undefined = message; next && ancestry.length <= MOST_ANCESTORS; ) {
    ancestry.push(next);
    next = await readParent(view, actor, next);
  }
  return ancestry;
}

/** Level by level from the whole ancestry, so that a limit never cuts the message itself off. */
async function grow(
  view: Queryable,
  actor: Actor,
  ancestry: VisibleMessage[],
): Promise<{ members: VisibleMessage[]; complete: boolean }> {
  const members = new Map(ancestry.map((member) => [member.head.id, member]));
  let complete = ancestry.length <= MOST_ANCESTORS;
  let parents = ancestry;
  for (let level = 0; parents.length > 0 && level < MOST_LEVELS; level++) {
    const { children, more } = await readChildren(view, actor, parents, MOST_CHILDREN);
    const unseen = children.filter(({ head }) => !members.has(head.id));
    parents = unseen.slice(0, MOST_MESSAGES - members.size);
    complete &&= !more && parents.length === unseen.length;
    for (const child of parents) members.set(child.head.id, child);
  }
  return {
    members: [...members.values()].sort((a, b) => a.head.id - b.head.id),
    complete: complete && parents.length === 0,
  };
}

/** In topics with very many groups, fewer messages are shown. A parent's id is below its children's, so it stays. */
function affordable(members: VisibleMessage[], ancestry: VisibleMessage[], { fanOut }: Scope): VisibleMessage[] {
  return members.filter((member, index) => index * fanOut < MOST_LOOK_UPS || ancestry.includes(member));
}

/** The messages that led to this one, and all that those led to. */
export function getMessageTree(ground: Ground, actor: Actor, id: string): Promise<MessageTree> {
  authorize(actor, "read");
  return ground.db.snapshot(async (view) => {
    const ancestry = await ancestryOf(view, actor, await requireMessage(view, actor, id));
    const grown = await grow(view, actor, ancestry);
    const topics = [...new Map(grown.members.map(({ topic }) => [topic.id, topic])).values()];
    const scope = new Scope(
      topics,
      await readGroups(
        view,
        topics.map((topic) => topic.id),
      ),
    );
    const members = affordable(grown.members, ancestry, scope);
    const deliveries = await deliveriesOf(
      view,
      scope,
      members.map(({ head }) => head),
    );
    const [reasons, failureOf] = await Promise.all([
      whyWaiting(view, scope, deliveries, ground.clock.now()),
      failuresOf(view, deliveries),
    ]);
    const byMessage = groupedBy(deliveries, ({ messageId }) => messageId);
    const messages = members.map(({ head, topic, link }, index) => ({
      id: String(head.id),
      topic: topic.name,
      key: head.key,
      publishedAt: isoTime(head.publishedAt),
      parent: link && index > 0 ? { id: String(link.parentId), group: link.group ?? null, kind: link.kind } : null,
      deliveries: (byMessage.get(head.id) ?? []).map((delivery) => ({
        ...factsOf(scope, delivery),
        ...failureOf(delivery),
        changedAt: isoTime(
          delivery.state === "scheduled" ? Math.max(head.publishedAt, delivery.attemptedAt ?? 0) : delivery.changedAt,
        ),
        waitingReasons: reasons.get(refKey(delivery)) ?? [],
      })),
    }));
    return { messages, complete: grown.complete && members.length === grown.members.length };
  });
}
