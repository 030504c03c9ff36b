import { writeDeliveryList } from "@/contract/delivery-list.ts";
import type { ListedDelivery } from "@/contract/look/deliveries.ts";
import type { Output } from "../data/routes.ts";
import type { Filter } from "../filter/use-filter.ts";

export interface Selection {
  /** The page as it was at the first tick, so that no refresh moves a selected row. */
  listing: Output<"listDeliveries">;
  rows: ListedDelivery[];
  /** All that match on the other pages are selected too. */
  all: boolean;
}

/** The rows that were unticked after all that match had been selected. */
export function exceptions({ listing, rows, all }: Selection): ListedDelivery[] {
  return all ? listing.deliveries.filter((row) => !rows.includes(row)) : [];
}

/** The list's filter, narrowed to what is selected. */
export function selectedFilter(filter: Filter, selection: Selection): Filter {
  if (!selection.all) return { ...filter, only: writeDeliveryList(selection.rows) };
  const except = [filter.except, writeDeliveryList(exceptions(selection))].filter(Boolean).join(",");
  return except ? { ...filter, except } : filter;
}
