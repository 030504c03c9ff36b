import type { z } from "zod";
import { breaks } from "./refusals.ts";
import { Key } from "./values.ts";

/** The fields beside the body and the headers that a search can name. */
export const PLAIN_FIELDS = ["routingKey", "orderKey", "fairKey", "dedupKey", "contentType"] as const;

const FIELD_PATH = new RegExp(`^(?:data(?:\\.[^.]+)*|headers\\..+|${PLAIN_FIELDS.join("|")})$`, "s");
/** As other tools name the items of a list. A form turned into JSON can end a member's name in `[]`. */
const LIST_SYNTAX = /^data.*(?:\[(?:\d+|\*)\]|\[\]\.|\.\*(?:\.|$))/s;

/** A place in a message. */
export const FieldPath: z.ZodString = Key.refine(
  (path) => FIELD_PATH.test(path) && !LIST_SYNTAX.test(path),
  breaks(
    "field_path",
    `must be a path such as data.customer.id, data.items.sku (in any item), data.items.0.sku or headers.tenant, or one of ${PLAIN_FIELDS.join(", ")}`,
  ),
);

export function isBodyField(field: string): boolean {
  return field === "data" || field.startsWith("data.");
}

export const MOST_SEARCH_FIELDS = 5;
export const SEARCH_VALUE_BYTES = 1024;
