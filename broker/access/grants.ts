import { Problem } from "../../contract/problem.ts";
import type { Right } from "../../contract/rights.ts";
import { type Actor, authorize, coversTopic } from "./actor.ts";

interface Grant {
  topics: readonly string[] | null;
  seesBodies: boolean;
}

/** An admin sees and manages those users and tokens that reach no topic beyond the admin's own. */
export function isWithin(actor: Actor, { topics }: Grant): boolean {
  return topics === null ? actor.topics === null : topics.every((topic) => coversTopic(actor, topic));
}

/** Throws if the grant holds more than the admin who gives it, or promises what it cannot keep. */
export function checkGrant(actor: Actor, grant: Grant, rights: readonly Right[]): void {
  if (grant.topics === null && actor.topics !== null) {
    throw new Problem("forbidden", 'Your own access is limited to some topics, so "topics" must name some of those.', {
      reason: "own_topics_only",
    });
  }
  for (const topic of grant.topics ?? []) authorize(actor, "admin", topic);
  if (!grant.seesBodies && rights.some((right) => right !== "read")) {
    const detail = '"seesBodies" can be false only for a viewer, or for a token whose one scope is read.';
    throw new Problem("invalid_request", detail, { field: "seesBodies", rule: "readers_only" });
  }
}
