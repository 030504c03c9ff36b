import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { type ChannelRow, claimChannel, readChannelsWithDueNotices, updateChannel } from "../../db/alerts/channels.ts";
import {
  type NoticeRow,
  readWaitingNotices,
  updateUnsentNotice,
  updateWaitingNotice,
  updateWaitingNotices,
} from "../../db/alerts/notices.ts";
import type { Queryable } from "../../db/session.ts";
import { fromStored } from "../channel-secrets/targets.ts";
import type { Ground } from "../ground/ground.ts";
import { MOST_NOTICES_A_MESSAGE, type SendResult, sendMessage } from "./senders/send.ts";
import { subjectOf } from "./subject.ts";
import { wordNotice } from "./wording.ts";

export const DELIVER_TASK = "alert-notices";

const RETRY_DELAYS_MS = [5 * SECOND_MS, 20 * SECOND_MS, MINUTE_MS, 5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 3 * HOUR_MS];
/** Longer than a send may take. If the sender dies, another node sends again after this. */
export const LEASE_MS = 2 * MINUTE_MS;
const STEP_MS = 2 * SECOND_MS;

export function holdChannel({ db, clock }: Ground, channel: ChannelRow): Promise<boolean> {
  const now = clock.now();
  return claimChannel(db, channel.id, now, now + LEASE_MS);
}

export async function releaseChannel(
  db: Queryable,
  channel: ChannelRow,
  result: SendResult,
  now: number,
): Promise<void> {
  const sentAt = result.sent ? now : undefined;
  await updateChannel(db, channel.id, { freeAt: now + result.restMs, error: result.error, sentAt });
  // It works again, so nothing need wait for a late retry.
  if (result.sent && channel.error !== null) await updateWaitingNotices(db, channel.id, { dueAt: now });
}

/** A notice waits behind earlier ones on its subject, so that "cleared" never overtakes its alert. */
async function readSendable(db: Queryable, channelId: number, now: number): Promise<NoticeRow[]> {
  const heldUp = new Set<string>();
  const sendable: NoticeRow[] = [];
  for await (const notice of readWaitingNotices(db, channelId)) {
    if (notice.dueAt > now) heldUp.add(subjectOf(notice.incident));
    if (!heldUp.has(subjectOf(notice.incident))) sendable.push(notice);
    if (sendable.length > MOST_NOTICES_A_MESSAGE) break;
  }
  return sendable;
}

/** It goes by the notice's age as well, so that tries which came early use no retry up. */
function retryDelayMs({ attempts, createdAt }: NoticeRow, now: number): number | undefined {
  let dueAt = createdAt;
  return RETRY_DELAYS_MS.find((delayMs, index) => {
    dueAt += delayMs;
    return index >= attempts || dueAt > now;
  });
}

function afterAttempt(notice: NoticeRow, { sent, error, restMs }: SendResult, now: number): Partial<NoticeRow> {
  const attempt = { attempts: notice.attempts + 1, error: error ?? notice.error };
  if (sent) return { ...attempt, state: "sent", sentAt: now };
  const delayMs = retryDelayMs(notice, now);
  return delayMs ? { ...attempt, dueAt: now + Math.max(delayMs, restMs) } : { ...attempt, state: "failed" };
}

/** Sends one message. Resolves to true if the channel could take another at once. */
async function deliverTo(ground: Ground, channel: ChannelRow): Promise<boolean> {
  const { db, clock, log, options } = ground;
  const target = fromStored(options, channel.target);
  // Its notices use up no attempt. They wait for a node that has the key.
  if (target instanceof Problem || !(await holdChannel(ground, channel))) return false;
  const due = await readSendable(db, channel.id, clock.now());
  const [first, ...rest] = due
    .slice(0, MOST_NOTICES_A_MESSAGE)
    .map((notice) => wordNotice(notice, channel.language, options.publicUrl));
  if (!first) {
    await updateChannel(db, channel.id, { freeAt: channel.freeAt });
    return false;
  }
  const result = await sendMessage(target, [first, ...rest], clock.now());
  if (result.error) log.warn({ channel: channel.name, error: result.error }, "an alert could not be sent");
  await db.transaction(async (tx) => {
    const now = clock.now();
    await releaseChannel(tx, channel, result, now);
    for (const notice of due.slice(0, result.count)) {
      // If the channel was turned off meanwhile, a failure leaves the notice shelved.
      await (result.sent ? updateUnsentNotice : updateWaitingNotice)(tx, notice.id, afterAttempt(notice, result, now));
    }
  });
  return result.sent && result.restMs === 0 && due.length > result.count;
}

/** Goes on by itself, so that a quick channel does not wait for a slow one after every message. */
async function drainTo(ground: Ground, channel: ChannelRow): Promise<boolean> {
  const until = performance.now() + STEP_MS;
  while (await deliverTo(ground, channel)) if (performance.now() > until) return true;
  return false;
}

export async function deliverNotices(ground: Ground): Promise<boolean> {
  const channels = await readChannelsWithDueNotices(ground.db, ground.clock.now());
  return (await Promise.all(channels.map((channel) => drainTo(ground, channel)))).includes(true);
}
