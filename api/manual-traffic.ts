import type { AuditEntry } from "../broker/access/audit.ts";
import type { RouteOutput } from "../contract/route.ts";
import type { RouteName, RouteOf } from "../contract/routes/index.ts";

type Params = Record<"topic" | "group" | "name" | "partition", string>;
type Entry<N extends RouteName> = (params: Params, answer: RouteOutput<RouteOf<N>>) => Omit<AuditEntry, "topic">;

const MOST_IDS = 20;

function idsOf(items: { id: string }[]): { count: number; ids: string[] } {
  return { count: items.length, ids: items.slice(0, MOST_IDS).map(({ id }) => id) };
}

/** What programs do all day is not audited. When a person does the same from the console, it is a manual change. */
const ENTRIES: { [N in RouteName]?: Entry<N> } = {
  publish: (_, { messages }) => ({ action: "message.publish", target: messages[0]?.id ?? "", detail: idsOf(messages) }),
  cancelByKey: ({ topic }, detail) => ({ action: "message.cancel-by-key", target: topic, detail }),
  rescheduleByKey: ({ topic }, detail) => ({ action: "message.reschedule", target: topic, detail }),
  pull: ({ group }, { deliveries }) => ({ action: "group.pull", target: group, detail: idsOf(deliveries) }),
  ack: ({ group }, { results }) => ({ action: "group.ack", target: group, detail: { count: results.length } }),
  extend: ({ group }, { results }) => ({ action: "group.extend", target: group, detail: { count: results.length } }),
  putReader: ({ name, partition }, { offset }) => ({
    action: "reader.move",
    target: name,
    detail: { partition, offset },
  }),
};

/** The audit entry for a call that succeeded, unless its verb writes one itself. */
export function manualTrafficEntry(name: RouteName, params: unknown, answer: unknown): AuditEntry | undefined {
  const entry = ENTRIES[name]?.(params as Params, answer as never);
  return entry && { ...entry, topic: (params as Params).topic };
}
