import type { RouteOutput } from "../../contract/route.ts";
import type { queueRoutes } from "../../contract/routes/queue.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { readGroupLeases } from "../../db/queue/leases.ts";
import { readMostBlockedKeys } from "../../db/queue/order-keys.ts";
import { readBusiestFairKeys } from "../../db/queue/subqueues.ts";
import { countByFairKey } from "../../domain/lease.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { requireGroup } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";

export async function listBlockedKeys(
  queue: QueueContext,
  actor: Actor,
  topic: string,
  group: string,
  limit: number,
): Promise<RouteOutput<typeof queueRoutes.listBlockedKeys>> {
  authorize(actor, "read", topic);
  const { id: groupId } = await requireGroup(queue, topic, group);
  return queue.db.snapshot(async (view) => {
    const rows = await readMostBlockedKeys(view, groupId, limit);
    const heads = await readDeliveries(
      view,
      rows.map(({ headId }) => ({ groupId, messageId: headId ?? 0 })),
    );
    const states = new Map<number | null, (typeof heads)[number]["state"]>(
      heads.map(({ messageId, state }) => [messageId, state]),
    );
    return {
      keys: rows.flatMap(({ orderKey, headId, length }) => {
        const headState = states.get(headId);
        return headState ? [{ orderKey, headId: String(headId), headState, blocked: length - 1 }] : [];
      }),
    };
  });
}

export async function listFairKeys(
  queue: QueueContext,
  actor: Actor,
  topic: string,
  group: string,
  limit: number,
): Promise<RouteOutput<typeof queueRoutes.listFairKeys>> {
  authorize(actor, "read", topic);
  const { id } = await requireGroup(queue, topic, group);
  const [keys, leases] = await queue.db.snapshot((view) =>
    Promise.all([readBusiestFairKeys(view, id, limit), readGroupLeases(view, id)]),
  );
  const inFlight = countByFairKey(leases);
  return { keys: keys.map((key) => ({ ...key, inFlight: inFlight.get(key.fairKey) ?? 0 })) };
}
