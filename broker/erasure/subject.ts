import type { SubjectInput } from "../../contract/erasure.ts";
import { readTopicIds } from "../../db/erasure/message-places.ts";
import type { Subject } from "../../db/schema/erasure.ts";
import { type Actor, authorizeEverywhere } from "../access/actor.ts";
import { topicNotFound } from "../engine/catalog/lookup.ts";
import type { Ground } from "../ground/ground.ts";

/** Copies may be in any topic, so it takes an admin of all. A deleted topic counts until it has been purged. */
export async function authorizedSubject({ db }: Ground, actor: Actor, input: SubjectInput): Promise<Subject> {
  const { key, field = null, equals, topic = null } = input;
  authorizeEverywhere(actor, "admin");
  if (topic !== null && (await readTopicIds(db, [topic])).length === 0) throw topicNotFound(topic);
  return { value: key ?? equals ?? "", field, topic };
}
