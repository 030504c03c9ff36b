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
  field: string;
  values: unknown[];
  /** For each value, its message's place in the sample. They ascend. */
  owners: number[];
  /** The column of the objects that hold the field, if it is inside the body. */
  parent: Column | undefined;
  /** By name. Looking there first spares building a path for every value. */
  children: Map<string, Column>;
}

/** The sample, field by field. */
export class Columns {
  readonly byField = new Map<string, Column>();
  /** Some body was too large to read whole, so a field that is not here may yet be there. */
  partial = false;
  private room = 0;

  add(owner: number, { body, fields, key, handler }: SampledMessage): void {
    for (const [name, value] of Object.entries(fields?.headers ?? {})) this.put(`headers.${name}`, owner, value);
    for (const name of PLAIN_FIELDS) this.put(name, owner, fields?.[name]);
    this.put("key", owner, key ?? undefined);
    this.put("consumer", owner, handler?.consumer ?? undefined);
    this.put("version", owner, handler?.version ?? undefined);
    this.room = MOST_VALUES_IN_BODY;
    if (body !== undefined) this.put("data", owner, parseBody(body));
  }

  private columnAt(field: string, parent?: Column): Column | undefined {
    let column = this.byField.get(field);
    if (!column && field.length <= FIELD_LENGTH && this.byField.size < MOST_FIELDS) {
      column = { field, values: [], owners: [], parent, children: new Map() };
      this.byField.set(field, column);
    }
    return column;
  }

  private put(field: string, owner: number, value: unknown): void {
    if (value !== undefined) this.walk(this.columnAt(field), owner, value, 0);
  }

  /** A list and its items share a field, as they do in a search. */
  private walk(column: Column | undefined, owner: number, value: unknown, depth: number): void {
    if (!column) return;
    column.values.push(value);
    column.owners.push(owner);
    if (typeof value !== "object" || value === null || depth >= MOST_LEVELS) return;
    const isList = Array.isArray(value);
    for (const name of Object.keys(isList ? value.slice(0, MOST_ITEMS) : value)) {
      if (this.room-- <= 0) {
        this.partial = true;
        return;
      }
      this.walk(
        isList ? column : this.childOf(column, name),
        owner,
        (value as Record<string, unknown>)[name],
        depth + 1,
      );
    }
  }

  private childOf(parent: Column, name: string): Column | undefined {
    const known = parent.children.get(name);
    const child = known ?? this.columnAt(`${parent.field}.${name}`, parent);
    if (child && !known) parent.children.set(name, child);
    return child;
  }
}

/** Which messages failed, by their place in the sample. */
export interface Outcomes {
  isFailure: readonly boolean[];
  failed: number;
  succeeded: number;
}
