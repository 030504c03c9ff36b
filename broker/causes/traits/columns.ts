import { PLAIN_FIELDS } from "../../../contract/fields.ts";
import { parseBody } from "../../search/content/json-body.ts";
import type { SampledMessage } from "./sample.ts";

const MOST_LEVELS = 8;
const MOST_ITEMS = 50;
const MOST_VALUES_IN_BODY = 1500;
const MOST_FIELDS = 5000;
const FIELD_LENGTH = 255;

/** One field in all the sampled messages. A field inside a list has several values in a message. */
export interface Column {
  values: unknown[];
  /** For each value, its message's place in the sample. They ascend. */
  owners: number[];
  /** The column of the objects that hold the field, if it is inside the body. */
  parent: Column | undefined;
}

/** The sample, field by field. */
export class Columns {
  readonly byField = new Map<string, Column>();
  /** Some body was too large to read whole, so a field that is not here may yet be there. */
  partial = false;
  private room = 0;

  add(owner: number, { body, fields, key, handler }: SampledMessage): void {
    this.room = Number.POSITIVE_INFINITY;
    for (const [name, value] of Object.entries(fields?.headers ?? {})) this.put(`headers.${name}`, owner, value);
    for (const name of PLAIN_FIELDS) this.put(name, owner, fields?.[name]);
    this.put("key", owner, key ?? undefined);
    this.put("consumer", owner, handler?.consumer ?? undefined);
    this.put("version", owner, handler?.version ?? undefined);
    this.room = MOST_VALUES_IN_BODY;
    if (body !== undefined) this.walk("data", owner, parseBody(body), 0, undefined);
  }

  private put(field: string, owner: number, value: unknown, parent?: Column): Column | undefined {
    if (value === undefined || field.length > FIELD_LENGTH) return undefined;
    let column = this.byField.get(field);
    if (this.room-- <= 0 || (!column && this.byField.size >= MOST_FIELDS)) {
      this.partial ||= this.room < 0;
      return undefined;
    }
    if (!column) {
      column = { values: [], owners: [], parent };
      this.byField.set(field, column);
    }
    column.values.push(value);
    column.owners.push(owner);
    return column;
  }

  /** A list and its items share a field, as they do in a search. */
  private walk(field: string, owner: number, value: unknown, depth: number, parent: Column | undefined): void {
    const column = this.put(field, owner, value, parent);
    if (!column || typeof value !== "object" || value === null || depth >= MOST_LEVELS) return;
    if (Array.isArray(value)) {
      for (const item of value.slice(0, MOST_ITEMS)) this.walk(field, owner, item, depth + 1, parent);
      return;
    }
    for (const name of Object.keys(value)) {
      if (this.room < 0) return;
      this.walk(`${field}.${name}`, owner, (value as Record<string, unknown>)[name], depth + 1, column);
    }
  }
}
