import { ALERT_LIMITS, type Channel, type ChannelChange, type SavedChannel } from "../../contract/alerts.ts";
import { checkExistence, checkUnchanged } from "../../contract/expected-rules.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import {
  type ChannelRow,
  deleteChannelAndNotices,
  insertChannel,
  readChannels,
  updateChannel,
} from "../../db/alerts/channels.ts";
import { updateWaitingNotices } from "../../db/alerts/notices.ts";
import { readRules } from "../../db/alerts/rules.ts";
import type { StoredTarget } from "../../db/schema/alerts.ts";
import type { Queryable, Transaction } from "../../db/session.ts";
import { type Actor, authorizeEverywhere } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { type IdPage, pageOfAll } from "../access/page.ts";
import { fromStored, publicPartOf, type SecretKeys, toStored } from "../channel-secrets/targets.ts";
import type { Ground } from "../ground/ground.ts";
import { changeAlerts } from "./change.ts";
import { holdChannel, LEASE_MS, releaseChannel } from "./deliver.ts";
import { addDefaultRules } from "./rules.ts";
import { sendMessage } from "./senders/send.ts";
import { standardSecretOf } from "./senders/webhook.ts";
import { reviveNotices, shelveNotices } from "./waiting-notices.ts";
import { wordTest } from "./wording.ts";

/** A change whose target is ready to be stored. */
type StoredChange = Omit<ChannelChange, "target"> & { target: StoredTarget | undefined };

function present(keys: SecretKeys, row: ChannelRow): Channel {
  const { name, target, language, enabled, sentAt, createdAt } = row;
  const read = fromStored(keys, target);
  const error = read instanceof Problem ? read.message : row.error;
  const times = { sentAt: isoTimeOrNull(sentAt), createdAt: isoTime(createdAt) };
  return { name, ...publicPartOf(target), encrypted: "encrypted" in target, language, enabled, error, ...times };
}

async function requireChannel(db: Queryable, name: string): Promise<ChannelRow> {
  const channel = (await readChannels(db)).find((row) => row.name === name);
  if (!channel) throw new Problem("not_found", `There is no alert channel "${name}".`);
  return channel;
}

function addChannel(tx: Transaction, name: string, change: StoredChange, now: number): Promise<ChannelRow> {
  const { target, language, enabled } = change;
  if (!target) throw new Problem("invalid_request", `"target" is required, as "${name}" is a new channel.`);
  const unused = { freeAt: 0, sentAt: null, error: null, createdAt: now };
  return insertChannel(tx, { name, target, language: language ?? "en", enabled: enabled ?? true, ...unused });
}

async function alterChannel(tx: Transaction, row: ChannelRow, change: StoredChange, now: number): Promise<ChannelRow> {
  const { target, language = row.language, enabled = row.enabled } = change;
  const settings = { language: language ?? "en", enabled: enabled ?? true, ...(target && { target, error: null }) };
  // A long rest that a service asked for does not bind another address. A shorter one may be a sender's lease.
  await updateChannel(tx, row.id, { ...settings, ...(target && row.freeAt > now + LEASE_MS && { freeAt: now }) });
  if (!settings.enabled) await shelveNotices(tx, row.id);
  else if (!row.enabled) await reviveNotices(tx, row.id, now);
  else if (target) await updateWaitingNotices(tx, row.id, { dueAt: now });
  return { ...row, ...settings };
}

export async function listChannels(
  ground: Ground,
  actor: Actor,
  page: IdPage,
): Promise<{ channels: Channel[]; nextCursor: string | null }> {
  authorizeEverywhere(actor, "admin");
  const { rows, nextCursor } = pageOfAll(await readChannels(ground.db), page);
  return { channels: rows.map((row) => present(ground.options, row)), nextCursor };
}

export function putChannel(ground: Ground, actor: Actor, name: string, change: ChannelChange): Promise<SavedChannel> {
  return changeAlerts(ground, actor, async (tx, { defaultsMade }) => {
    const all = await readChannels(tx);
    const before = all.find((row) => row.name === name);
    checkExistence(change.expected, name, before !== undefined);
    if (before) checkUnchanged(present(ground.options, before), change);
    if (!before && all.length >= ALERT_LIMITS.channels) {
      throw new Problem(
        "limit_exceeded",
        `The limit of ${ALERT_LIMITS.channels} channels is reached. Delete one first.`,
        { reason: "too_many", max: ALERT_LIMITS.channels },
      );
    }
    const now = ground.clock.now();
    const { target } = change;
    const stored = { ...change, target: target && toStored(ground.options, target) };
    const row = await (before ? alterChannel(tx, before, stored, now) : addChannel(tx, name, stored, now));
    const channel = present(ground.options, row);
    if (!defaultsMade) await addDefaultRules(tx);
    const { kind, address, language, enabled } = channel;
    const detail = { language, enabled, ...(target && { kind, address }) };
    audit(ground, tx, actor, { action: `alert-channel.${before ? "update" : "create"}`, target: name, detail });
    return { ...channel, standardSecret: target?.kind === "webhook" ? standardSecretOf(target.secret) : undefined };
  });
}

export function deleteChannel(ground: Ground, actor: Actor, name: string): Promise<{ deleted: true }> {
  return changeAlerts(ground, actor, async (tx) => {
    const channel = await requireChannel(tx, name);
    const rule = (await readRules(tx)).find(({ channels }) => channels?.includes(name));
    if (rule)
      throw new Problem("conflict", `A ${rule.kind} rule (id ${rule.id}) names "${name}". Change it first.`, {
        reason: "channel_in_use",
        name,
        kind: rule.kind,
      });
    await deleteChannelAndNotices(tx, channel.id);
    audit(ground, tx, actor, { action: "alert-channel.delete", target: name });
    return { deleted: true };
  });
}

export async function testChannel(
  ground: Ground,
  actor: Actor,
  name: string,
): Promise<{ sent: boolean; error: string | null }> {
  authorizeEverywhere(actor, "admin");
  const channel = await requireChannel(ground.db, name);
  const target = fromStored(ground.options, channel.target);
  if (target instanceof Problem) return { sent: false, error: target.message };
  if (!(await holdChannel(ground, channel))) {
    throw new Problem("rate_limited", `"${name}" is sending, or resting to keep its rate limit. Try again shortly.`, {
      reason: "channel_busy",
      name,
    });
  }
  const result = await sendMessage(target, [wordTest(channel, ground.options.publicUrl)], ground.clock.now());
  const { sent, error } = result;
  await ground.db.transaction(async (tx) => {
    await releaseChannel(tx, channel, result, ground.clock.now());
    audit(ground, tx, actor, { action: "alert-channel.test", target: name, detail: { sent } });
  });
  return { sent, error };
}
