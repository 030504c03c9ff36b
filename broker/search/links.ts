import { ORIGIN_HEADERS, PARENT_HEADERS } from "../../contract/links.ts";
import type { LinkKind } from "../../contract/look/tree.ts";
import { DEAD_REASONS } from "../../contract/states.ts";
import type { MessageHead } from "../../domain/message.ts";

/** What a message's headers say of the message that it came from. */
export interface Link {
  parentId: number;
  topic: string | undefined;
  group: string | undefined;
  kind: LinkKind;
}

/** A message can come only from an earlier one, so links never make a cycle. Anything else counts as 0. */
function earlierId(header: string | undefined, ownId: number): number {
  return header !== undefined && /^\d{1,15}$/.test(header) && Number(header) < ownId ? Number(header) : 0;
}

function kindOfCopy(reason: string | undefined): LinkKind {
  if (reason === "forwarded") return "forwarded";
  return DEAD_REASONS.some((dead) => dead === reason) ? "dead_lettered" : "edited";
}

/** A message may carry both sets of headers, one of them passed on from its parent. The later id is its own link. */
export function linkOf({ id, fields }: MessageHead): Link | null {
  const headers = fields?.headers;
  if (!headers) return null;
  const originId = earlierId(headers[ORIGIN_HEADERS.id], id);
  const handledId = earlierId(headers[PARENT_HEADERS.id], id);
  if (originId === 0 && handledId === 0) return null;
  const names = handledId > originId ? PARENT_HEADERS : ORIGIN_HEADERS;
  return {
    parentId: Math.max(originId, handledId),
    topic: headers[names.topic],
    group: headers[names.group],
    kind: handledId > originId ? "handled" : kindOfCopy(headers[ORIGIN_HEADERS.reason]),
  };
}
