import type { ListedDelivery } from "@/contract/look/deliveries.ts";
import { ACTIONS, STATES } from "@/contract/states.ts";
import type { Filter } from "../filter/use-filter.ts";
import { applies } from "../operations/actions.ts";
import type { Proposal } from "../operations/operation-dialog.tsx";

const diedElsewhere = ({ diedIn, group }: ListedDelivery): boolean => diedIn !== undefined && diedIn !== group;

/** Each action that applies to some of these rows, aimed at those rows in the state in which they were seen. */
export function proposalsForRows(rows: ListedDelivery[]): Proposal[] {
  const someDead = rows.some(({ state }) => state === "dead");
  return ACTIONS.flatMap((action) => {
    const deliveries = rows
      .filter((row) => row.state && applies(action, { state: row.state, archived: row.archived }, diedElsewhere(row)))
      // Beside dead letters, a redrive never repeats a delivery that succeeded.
      .filter(({ state }) => action !== "redrive" || !someDead || state === "dead")
      .map(({ id, group, state }) => ({ id, group, state }));
    return deliveries.length > 0 ? [{ action, deliveries }] : [];
  });
}

/** Each action that could apply to something that this filter matches. `rows` are some of its matches. */
export function proposalsForFilter({ unrouted: _, ...filter }: Filter, rows: ListedDelivery[] = []): Proposal[] {
  const states = filter.state ? [filter.state] : STATES;
  const place = String(filter.archived ?? (filter.operation ? "any" : false));
  const places = place === "any" ? [false, true] : [place === "true"];
  return ACTIONS.filter((action) =>
    states.some((state) => places.some((archived) => applies(action, { state, archived }, rows.some(diedElsewhere)))),
  ).map((action) => ({ action, filter }));
}
