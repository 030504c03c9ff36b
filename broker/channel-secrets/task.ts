import { MINUTE_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { readChannels, updateChannel } from "../../db/alerts/channels.ts";
import { lockAlerts } from "../../db/alerts/state.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { fromStored, isStoredAsWanted, toStored } from "./targets.ts";

/**
 * Encrypts the channels that are in the clear or under the old key. While any channel cannot be read, this node's key
 * may be a mistyped one, so it changes nothing. It fails instead, which the log and the health page show.
 */
async function encryptChannels({ db, options, log }: Ground): Promise<void> {
  const channels = await readChannels(db);
  for (const { name, target } of channels) {
    const read = fromStored(options, target);
    if (read instanceof Problem)
      throw new Problem(read.code, `The alert channel "${name}" cannot send. ${read.message}`);
  }
  if (channels.every(({ target }) => isStoredAsWanted(options, target))) return;
  await db.transaction(async (tx) => {
    await lockAlerts(tx);
    for (const { id, target } of await readChannels(tx)) {
      const read = fromStored(options, target);
      if (read instanceof Problem || isStoredAsWanted(options, target)) continue;
      await updateChannel(tx, id, { target: toStored(options, read) });
    }
  });
  log.info("the secrets of all alert channels are now encrypted with GLASSMQ_SECRET_KEY");
}

export function channelSecretsTask(ground: Ground): UpkeepTask {
  return { name: "channel-secrets", everyMs: MINUTE_MS, step: () => encryptChannels(ground).then(() => false) };
}
