// The rules of schedules that the broker and the in-memory queue share.
import { parseTree, visit } from "jsonc-parser";
import { type CatchUp, Ticks } from "./cron.ts";
import { parseJson } from "./json.ts";
import { SCHEDULE_HEADERS } from "./links.ts";
import { NewMessage } from "./messages.ts";
import { arePlain } from "./plain-messages.ts";
import { Problem } from "./problem.ts";
import { readPublishBody } from "./publish-body.ts";
import { SCHEDULE_LIMITS, ScheduleChange, type ScheduleRun } from "./schedules.ts";
import type { State } from "./states.ts";
import { validate } from "./validate.ts";
import { isoTime, utf8Length } from "./values.ts";

export interface ScheduleState {
  cron: string;
  timeZone: string;
  /** The JSON of the message as it was sent, so that its numbers stay exact. */
  messageJson: string;
  paused: boolean;
  catchUp: CatchUp;
  nextAt: number | null;
}

export type ScheduleBody = ScheduleChange & { messageJson?: string };

/** Reads the body of a PUT. As in a publish, a number in a key of the message stands for its text. */
export function readScheduleBody(source: string): ScheduleBody {
  const body = parseJson(source) as { message?: unknown } | null;
  const member = parseTree(source)?.children?.findLast(({ children }) => children?.[0]?.value === "message");
  const node = member?.children?.[1];
  if (node?.type !== "object") return validate(ScheduleChange, body, "body");
  const messageJson = source.slice(node.offset, node.offset + node.length);
  if (utf8Length(messageJson) > SCHEDULE_LIMITS.messageBytes) {
    const limit = `the limit of ${SCHEDULE_LIMITS.messageBytes} bytes for a schedule`;
    throw new Problem("too_large", `"message" is over ${limit}. Store its body elsewhere and send a link.`);
  }
  const fields = Object.entries(body?.message as object).map(([field, value]) => [
    field,
    /^key$|Key$/.test(field) && typeof value === "number" ? String(value) : value,
  ]);
  return { ...validate(ScheduleChange, { ...body, message: Object.fromEntries(fields) }, "body"), messageJson };
}

export function scheduleNotFound(topic: string, name: string): Problem {
  return new Problem("not_found", `The topic "${topic}" has no schedule "${name}".`);
}

/**
 * The schedule after a PUT. While its times stay the same it keeps its next tick, so a PUT at each deploy skips none.
 * Ticks that pass while it is paused are not missed ones, and are never published.
 */
export function changedSchedule(current: ScheduleState | undefined, change: ScheduleBody, now: number): ScheduleState {
  const { cron = current?.cron, messageJson = current?.messageJson } = change;
  if (cron === undefined || messageJson === undefined) {
    throw new Problem("invalid_request", 'There is no such schedule, and a new one needs "cron" and "message".');
  }
  const { timeZone = current?.timeZone, paused = current?.paused, catchUp = current?.catchUp } = change;
  const next = { cron, messageJson, timeZone: timeZone ?? "UTC", paused: paused ?? false, catchUp: catchUp ?? "last" };
  const keepsTimes = current?.paused === false && current.cron === cron && current.timeZone === next.timeZone;
  return { ...next, nextAt: next.paused ? null : keepsTimes ? current.nextAt : new Ticks(next).after(now) };
}

function messageOf({ messageJson }: Pick<ScheduleState, "messageJson">): NewMessage {
  const { messages } = readPublishBody(messageJson);
  // The schema puts the fields in one order, so that equal schedules are shown and exported alike.
  return arePlain(messages) ? NewMessage.parse(messages[0]) : (messages[0] as NewMessage);
}

/** The message for each tick. Its headers say which tick it is, since a late one is published after its time. */
export function tickMessages(
  schedule: Pick<ScheduleState, "messageJson"> & { name: string },
  ticks: number[],
): NewMessage[] {
  const message = messageOf(schedule);
  return ticks.map((at) => ({
    ...message,
    headers: { ...message.headers, [SCHEDULE_HEADERS.name]: schedule.name, [SCHEDULE_HEADERS.tickAt]: isoTime(at) },
  }));
}

/** The message as it was sent. If parsing would change a number in it, `data` is given as text instead. */
export function shownMessage({ messageJson }: Pick<ScheduleState, "messageJson">): Record<string, unknown> {
  let isExact = true;
  visit(messageJson, {
    onLiteralValue(value: unknown, offset: number, length: number): void {
      isExact &&= typeof value !== "number" || String(value) === messageJson.slice(offset, offset + length);
    },
  });
  return isExact ? JSON.parse(messageJson) : messageOf({ messageJson });
}

const WORST_FIRST: readonly State[] = [
  "dead",
  "retrying",
  "pending",
  "scheduled",
  "processing",
  "succeeded",
  "cancelled",
];

export function outcomeOfRun(states: readonly State[]): ScheduleRun["outcome"] {
  return WORST_FIRST.find((state) => states.includes(state)) ?? "no_delivery";
}
