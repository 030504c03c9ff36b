import type { Traits } from "../../../contract/look/traits.ts";
import { Problem } from "../../../contract/problem.ts";
import { readCause } from "../../../db/insight/errors.ts";
import type { Actor } from "../../access/actor.ts";
import type { Ground } from "../../ground/ground.ts";
import { catchUp } from "../../insight/fold.ts";
import { readableScope, Scope } from "../../insight/scope.ts";
import { findTraits } from "./find-traits.ts";
import { sampleMessages } from "./sample.ts";

export async function getTraits(
  ground: Ground,
  actor: Actor,
  { fingerprint, ...about }: { topic: string; group?: string; fingerprint: string },
): Promise<Traits> {
  const scope = await readableScope(ground, actor, about);
  await catchUp(ground);
  const [cause] = await readCause(ground.db, scope.groupIds, fingerprint);
  const group = cause && scope.groups.get(cause.groupId);
  if (!group)
    throw new Problem("not_found", `No cause here has the fingerprint ${fingerprint}. GET /errors lists them.`);
  const ofGroup = new Scope([...scope.topics.values()], [group]);
  const sample = await ground.db.snapshot((view) => sampleMessages(view, ofGroup, fingerprint, actor.seesBodies));
  const failed = sample.filter((message) => message.failed).length;
  return { group: group.name, failed, succeeded: sample.length - failed, traits: await findTraits(sample) };
}
