import { type MessageLink, readLinksFrom, readTopicNames } from "../../db/erasure/message-places.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import type { Queryable } from "../../db/session.ts";
import type { MessageHead } from "../../domain/message.ts";
import { type Link, linkOf } from "../search/links.ts";

/** Null unless the message is a dead-lettered, forwarded or edited copy. */
export function originOf(message: MessageHead): Link | null {
  const link = linkOf(message);
  return link?.kind === "handled" ? null : link;
}

export interface Children {
  links: MessageLink[];
  copies: MessageHead[];
  /** Those that were published while a parent was handled. They are messages of their own. */
  followers: MessageHead[];
}

/** What came from these messages, by at most `limit` links. */
export async function readChildren(view: Queryable, parents: readonly MessageHead[], limit: number): Promise<Children> {
  const topicIds = new Map(parents.map(({ id, topicId }) => [id, topicId]));
  const links = await readLinksFrom(view, [...topicIds.keys()], limit);
  if (links.length === 0) return { links, copies: [], followers: [] };
  const [heads, names] = await Promise.all([
    readMessageHeads(
      view,
      links.map(({ messageId }) => messageId),
    ),
    readTopicNames(view, [...new Set(topicIds.values())]),
  ]);
  // An export from another installation brings its ids along, so the topic must agree too.
  const children = [...heads.values()].filter((head) => {
    const link = linkOf(head);
    return link && (link.topic === undefined || link.topic === names.get(topicIds.get(link.parentId) ?? 0));
  });
  return { links, copies: children.filter(originOf), followers: children.filter((head) => !originOf(head)) };
}
