/** Headers that tie a copy, made by dead-lettering, forwarding or by hand, to the message that it came from. */
export const ORIGIN_HEADERS = {
  id: "glassmq-origin-id",
  topic: "glassmq-origin-topic",
  group: "glassmq-origin-group",
  reason: "glassmq-reason",
  hops: "glassmq-hops",
} as const;

/** Headers that tie a message to the one that was being handled when it was published. */
export const PARENT_HEADERS = {
  id: "glassmq-parent-id",
  topic: "glassmq-parent-topic",
  group: "glassmq-parent-group",
} as const;

/** Headers that tie a message to the schedule that published it. */
export const SCHEDULE_HEADERS = { name: "glassmq-schedule", tickAt: "glassmq-scheduled-at" } as const;

const LINK_HEADERS = new Set<string>([ORIGIN_HEADERS, PARENT_HEADERS, SCHEDULE_HEADERS].flatMap(Object.values));
const LINK_VALUE_LENGTH = 512;

/** Links do not count toward the limits on headers, so that any message can be copied. */
export function isLinkHeader(name: string, value: unknown): boolean {
  return LINK_HEADERS.has(name) && typeof value === "string" && value.length <= LINK_VALUE_LENGTH;
}
