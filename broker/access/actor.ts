import { Problem } from "../../contract/problem.ts";
import type { Right, Role } from "../../contract/rights.ts";
import type { WriteAttempt } from "../../db/access/console-writes.ts";

/** Who is asking. */
export interface Actor {
  /** As history and the audit log show it. */
  name: string;
  /** All of them: an admin has each of the others listed too. */
  rights: readonly Right[];
  /** The topics that the rights cover; null for all. */
  topics: readonly string[] | null;
  /** Present for a token that is limited to groups of these names. */
  groups?: readonly string[];
  seesBodies: boolean;
  /** Present for a token that is stored. */
  tokenId?: number;
  /** Present for a person signed in to the console. */
  session?: { digest: string; role: Role; singleSignOn?: true };
  /** Present during a write from the console, which must take effect once. */
  write?: WriteAttempt;
}

export function coversTopic(actor: Actor, topic: string): boolean {
  return actor.topics === null || actor.topics.includes(topic);
}

export function coversGroup(actor: Actor, group: string): boolean {
  return actor.groups?.includes(group) ?? true;
}

export function holds(actor: Actor, right: Right): boolean {
  return actor.rights.includes(right);
}

/** Throws unless the actor has one of the rights, and on the topic and the group if they are given. */
export function authorize(actor: Actor, rights: Right | readonly Right[], topic?: string, group?: string): void {
  const anyOf = typeof rights === "string" ? [rights] : rights;
  if (!anyOf.some((right) => holds(actor, right))) {
    throw new Problem("forbidden", `This needs the right to ${anyOf.join(" or ")}. Ask an admin for it.`);
  }
  if (topic !== undefined && !coversTopic(actor, topic)) {
    throw new Problem("forbidden", `Your access does not cover the topic "${topic}". Ask an admin for it.`, {
      reason: "topic_not_covered",
      topic,
    });
  }
  if (group !== undefined && !coversGroup(actor, group)) {
    throw new Problem("forbidden", `Your access does not cover the group "${group}". Ask an admin for it.`);
  }
}

/** For what belongs to no topic, and so tells of all of them. */
export function authorizeEverywhere(actor: Actor, right: Right): void {
  authorize(actor, right);
  if (actor.topics !== null) {
    throw new Problem("forbidden", `This needs the right to ${right} on all topics, and yours is limited to some.`);
  }
}
