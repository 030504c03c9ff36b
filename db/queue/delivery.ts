import type { Delivery } from "../../domain/delivery.ts";

/**
 * The straight path is `fresh`, `leases`, `succeeded`: narrow rows, and no index but the primary key on the two that
 * have a row per delivery. Whatever is delayed, ordered, expiring, or has any history is in `detours`, with indexes.
 */
export type Home = "fresh" | "leases" | "succeeded" | "detours" | "archive";

export function homeOf(delivery: Delivery): Home {
  const { state } = delivery;
  if (state === "processing") return "leases";
  if (delivery.archivedAt !== null) return "archive";
  if (delivery.events > 0) return "detours";
  if (state === "succeeded") return "succeeded";
  const plain = delivery.dueAt === delivery.changedAt && delivery.expiresAt === null && delivery.orderKey === null;
  return state === "pending" && plain ? "fresh" : "detours";
}
