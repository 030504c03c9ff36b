import type { Group } from "../../contract/groups.ts";
import { lookRoutes } from "../../contract/routes/look.ts";
import { streamRoutes } from "../../contract/routes/streams.ts";
import type { Api } from "../broker-api.ts";
import { type BrokerItem, itemLabel } from "./items.ts";

/** What removing a group would lose, in words. */
export function backlogOf({ counts, backfilling }: Group): string | undefined {
  const unfinished = counts.scheduled + counts.pending + counts.processing + counts.retrying;
  if (unfinished + counts.dead > 0) return `${unfinished} unfinished and ${counts.dead} dead deliveries`;
  return backfilling ? "messages to catch up with" : undefined;
}

async function hasAny(api: Api, filter: { topic: string; unrouted?: true; archived?: "any" }): Promise<boolean> {
  for (let cursor: string | undefined; ; ) {
    const { deliveries, nextCursor } = await api.call(lookRoutes.listDeliveries, {
      query: { ...filter, limit: 1, cursor },
    });
    if (deliveries.length > 0 || nextCursor === null) return deliveries.length > 0;
    cursor = nextCursor;
  }
}

/** For a topic that is not a stream. */
export async function hasMessages(api: Api, topic: string): Promise<boolean> {
  return (await hasAny(api, { topic, unrouted: true })) || hasAny(api, { topic, archived: "any" });
}

/** The same for a topic, given all that it contains. What a stream keeps counts, as readers may still want it. */
export async function readTopicBacklog(
  api: Api,
  { name: topic, settings }: BrokerItem,
  contents: readonly BrokerItem[],
): Promise<string | undefined> {
  const holder = contents.find(({ backlog }) => backlog);
  if (holder) return `${holder.backlog} in ${itemLabel(holder)}`;
  if (settings.stream) {
    const { partitions } = await api.call(streamRoutes.listPartitions, { params: { topic } });
    return partitions.some((one) => one.firstOffset !== one.nextOffset) ? "messages in its stream" : undefined;
  }
  return (await hasAny(api, { topic, unrouted: true })) ? "messages that no group has got" : undefined;
}
