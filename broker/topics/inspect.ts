import type { RouteOutput } from "../../contract/route.ts";
import type { queueRoutes } from "../../contract/routes/queue.ts";
import { missedBy } from "../../contract/routing.ts";
import { readGroups } from "../../db/queue/catalog.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { readLongestLines } from "../../db/queue/order-keys.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { requireGroup, requireTopic } from "../engine/catalog/lookup.ts";

export async function testRouting(
  broker: Broker,
  actor: Actor,
  topic: string,
  { routingKey, headers }: { routingKey: string; headers?: Record<string, string> },
): Promise<RouteOutput<typeof queueRoutes.testRouting>> {
  authorize(actor, "read", topic);
  const groups = await readGroups(broker.db, [(await requireTopic(broker, topic)).id]);
  return {
    groups: groups.map(({ name, settings }) => {
      const miss = missedBy(settings.filter, routingKey, headers);
      return { group: name, reached: miss === null, missedBy: miss };
    }),
  };
}

export async function listBlockedKeys(
  broker: Broker,
  actor: Actor,
  topic: string,
  group: string,
  limit: number,
): Promise<RouteOutput<typeof queueRoutes.listBlockedKeys>> {
  authorize(actor, "read", topic);
  const { id: groupId } = await requireGroup(broker, topic, group);
  return broker.db.snapshot(async (view) => {
    const lines = await readLongestLines(view, groupId, limit);
    const heads = await readDeliveries(
      view,
      lines.map(({ headId }) => ({ groupId, messageId: headId ?? 0 })),
    );
    const states = new Map<number | null, (typeof heads)[number]["state"]>(
      heads.map(({ messageId, state }) => [messageId, state]),
    );
    return {
      keys: lines.flatMap(({ orderKey, headId, length }) => {
        const headState = states.get(headId);
        return headState ? [{ orderKey, headId: String(headId), headState, blocked: length - 1 }] : [];
      }),
    };
  });
}
