import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import * as access from "../../contract/access.ts";
import * as alerts from "../../contract/alerts.ts";
import * as amqp from "../../contract/amqp.ts";
import * as consume from "../../contract/consume.ts";
import * as erasure from "../../contract/erasure.ts";
import * as groups from "../../contract/groups.ts";
import * as health from "../../contract/health.ts";
import * as deliveries from "../../contract/look/deliveries.ts";
import * as episodes from "../../contract/look/episodes.ts";
import * as errors from "../../contract/look/errors.ts";
import * as figures from "../../contract/look/figures.ts";
import * as releases from "../../contract/look/releases.ts";
import * as search from "../../contract/look/search.ts";
import * as traits from "../../contract/look/traits.ts";
import * as tree from "../../contract/look/tree.ts";
import * as messages from "../../contract/messages.ts";
import * as operations from "../../contract/operations.ts";
import * as schedules from "../../contract/schedules.ts";
import * as streams from "../../contract/streams.ts";
import * as topics from "../../contract/topics.ts";
import { type JsonSchema, mapChildren, toJsonSchema } from "./json-schema.ts";

const MODULES = [
  access,
  alerts,
  amqp,
  consume,
  erasure,
  groups,
  health,
  deliveries,
  episodes,
  errors,
  search,
  traits,
  tree,
  figures,
  releases,
  messages,
  operations,
  schedules,
  streams,
  topics,
];

/** Each object that the contract exports has the same name in the document. */
const NAMES = new Map<unknown, string>(
  MODULES.flatMap((module) => Object.entries<unknown>(module))
    .filter(([, value]) => value instanceof z.ZodObject || value instanceof z.ZodDiscriminatedUnion)
    .map(([name, value]) => [value, name]),
);

export function capitalised(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** The named schemas of a document. Every object becomes one, so that a generator never has to invent a name. */
export class Components {
  readonly schemas: Record<string, JsonSchema> = {};

  /** Returns the schema with references in place of its objects. One without a name is called after `place`. */
  add(schema: z.ZodType, io: "input" | "output", place: string): JsonSchema {
    return this.#withReferences(toJsonSchema(schema, io, NAMES), io, place);
  }

  #withReferences(schema: JsonSchema, io: "input" | "output", place: string): JsonSchema {
    const { title, description, ...rest } = schema;
    const isNamed = title !== undefined || schema.properties !== undefined;
    const name = title ?? place + variantOf(schema);
    const body = mapChildren(rest, (child, field = "") => this.#withReferences(child, io, name + capitalised(field)));
    if (!isNamed) return { ...body, description };
    const isNullable = Array.isArray(body.type);
    const reference = {
      $ref: `#/components/schemas/${this.#store(name, io, isNullable ? { ...body, type: "object" } : body)}`,
    };
    return { ...(isNullable ? { anyOf: [reference, { type: "null" }] } : reference), description };
  }

  /** Two different schemas can want one name, as when an object has defaults and so differs on its way in. */
  #store(wanted: string, io: "input" | "output", schema: JsonSchema): string {
    for (let taken = 0; ; taken++) {
      const name = taken === 0 ? wanted : `${wanted}${capitalised(io)}${taken === 1 ? "" : taken}`;
      this.schemas[name] ??= schema;
      if (isDeepStrictEqual(this.schemas[name], schema)) return name;
    }
  }
}

/** A member of a union is known by its constant field: `{ reason: "not_due" }` gives "NotDue". */
function variantOf({ properties = {} }: JsonSchema): string {
  const constant = Object.values(properties).find((field) => typeof (field as JsonSchema).const === "string");
  return String((constant as JsonSchema | undefined)?.const ?? "")
    .split(/[\W_]/)
    .map(capitalised)
    .join("");
}
