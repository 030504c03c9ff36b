import {
  readFailedNoticeIds,
  readOutdatedNoticeIds,
  readWaitingNotices,
  updateUnsentNotice,
  updateWaitingNotices,
} from "../../db/alerts/notices.ts";
import type { Transaction } from "../../db/session.ts";
import { subjectOf } from "./subject.ts";

const TURNED_OFF = "The channel was turned off.";

/** For a channel that is off. */
export function shelveNotices(tx: Transaction, channelId: number): Promise<void> {
  return updateWaitingNotices(tx, channelId, { state: "failed", error: TURNED_OFF });
}

/** For a channel that is on again: what was shelved is sent, if it is still the news. */
export async function reviveNotices(tx: Transaction, channelId: number, now: number): Promise<void> {
  const shelved = await readFailedNoticeIds(tx, channelId, TURNED_OFF);
  const outdated = await readOutdatedNoticeIds(tx, shelved);
  for (const id of shelved)
    if (!outdated.has(id)) await updateUnsentNotice(tx, id, { state: "waiting", dueAt: now, error: null });
}

/** A new alert waits behind the earlier notices on its subject, so those are tried at once. */
export async function hurryNotices(
  tx: Transaction,
  channelId: number,
  subjects: ReadonlySet<string>,
  now: number,
): Promise<void> {
  for await (const { id, incident, dueAt } of readWaitingNotices(tx, channelId))
    if (dueAt > now && subjects.has(subjectOf(incident))) await updateUnsentNotice(tx, id, { dueAt: now });
}
