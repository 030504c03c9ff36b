import { itemLabel } from "./items.ts";
import type { Change } from "./plan.ts";

const SIGNS = { create: "+", update: "~", remove: "-", keep: "!" };
const VALUE_LENGTH = 300;

function shown(value: unknown): string {
  const json = JSON.stringify(value ?? null);
  return json.length > VALUE_LENGTH ? `${json.slice(0, VALUE_LENGTH).toWellFormed()}…` : json;
}

export function describeChange(change: Change): string {
  const { action, kind, before, after, backlog } = change;
  const title = `${SIGNS[action]} ${itemLabel(change)}`;
  if (action === "keep") return `${title} stays, as it has ${backlog}`;
  if (action === "remove") return `${title}${backlog ? `, with ${backlog}` : ""}`;
  // These are in the name already.
  const named = kind === "binding" ? Object.keys(after) : kind === "alert rule" ? ["kind", "topic", "group"] : [];
  const settings = Object.keys(after)
    .filter((field) => !named.includes(field))
    .map((field) => `    ${field}: ${action === "update" ? `${shown(before[field])} -> ` : ""}${shown(after[field])}`);
  return [title, ...settings].join("\n");
}

/** For `--json`. */
export function presentChange({ wanted: _, current: __, ...change }: Change): object {
  return change;
}
