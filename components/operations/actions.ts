import { Archive, ArchiveRestore, Ban, type LucideIcon, Redo2, Trash2, Zap } from "lucide-react";
import { type Action, actionApplies, isWaiting, type State } from "@/contract/states.ts";

export const ACTION_ICONS: Record<Action, LucideIcon> = {
  retry: Zap,
  redrive: Redo2,
  cancel: Ban,
  archive: Archive,
  restore: ArchiveRestore,
  delete: Trash2,
};

/** Whether an action applies to a delivery whose state is named along with it. `returns`: it is in a dead-letter queue. */
export function applies(action: Action, delivery: { state: State; archived: boolean }, returns = false): boolean {
  if (action === "redrive" && returns && isWaiting(delivery.state)) return true;
  return actionApplies(action, delivery, delivery.state);
}

/** Whether it gives consumers work, and so is offered at a rate. */
export function isPaced(action: Action): boolean {
  return action === "redrive" || action === "retry";
}
