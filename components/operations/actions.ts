import { Archive, ArchiveRestore, Ban, type LucideIcon, Redo2, Trash2, Zap } from "lucide-react";
import { type Action, actionApplies, type State } from "@/contract/states.ts";

export const ACTION_ICONS: Record<Action, LucideIcon> = {
  retry: Zap,
  redrive: Redo2,
  cancel: Ban,
  archive: Archive,
  restore: ArchiveRestore,
  delete: Trash2,
};

/** Whether an action applies to a delivery whose state is named along with it. */
export function applies(action: Action, delivery: { state: State; archived: boolean }): boolean {
  return actionApplies(action, delivery, delivery.state);
}

/** Whether it gives consumers work, and so is offered at a rate. */
export function isPaced(action: Action): boolean {
  return action === "redrive" || action === "retry";
}
