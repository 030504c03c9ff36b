import type { Binding } from "../../../domain/amqp/exchange.ts";
import type { Field } from "../../../domain/amqp/field-table.ts";
import { comparable, textOf } from "../../../domain/amqp/field-values.ts";
import { type Address, BindingIndex, type Matcher } from "./matcher.ts";

export const X_MATCH_VALUES = ["all", "any", "all-with-x", "any-with-x"];

/** A term that every message has. A binding that asks for all of nothing is filed under it. */
const ALWAYS = "";

/** A header with its value, as one string. Without a value it only says that the header is there. */
function termOf(name: string, field?: Field): string {
  return `${name.length}:${name}${!field || field.type === "void" ? "" : comparable(field)}`;
}

function conditionOf({ arguments: table }: Binding): { terms: string[]; needsAll: boolean } {
  const mode = textOf(table.get("x-match")) ?? "all";
  const counts = (name: string): boolean => (mode.endsWith("-with-x") ? name !== "x-match" : !name.startsWith("x-"));
  const terms = [...table].filter(([name]) => counts(name)).map(([name, field]) => termOf(name, field));
  return { terms, needsAll: mode.startsWith("all") };
}

/** Files an `any` binding under each of its terms, and an `all` binding under its rarest. */
export class HeadersMatcher implements Matcher {
  private readonly index = new BindingIndex();
  private readonly required = new Map<Binding, string[]>();

  add(binding: Binding): void {
    const { terms, needsAll } = conditionOf(binding);
    const sizeOf = (term: string): number => this.index.get(term)?.size ?? 0;
    if (needsAll) this.required.set(binding, terms);
    const filed = needsAll ? [terms.toSorted((a, b) => sizeOf(a) - sizeOf(b))[0] ?? ALWAYS] : terms;
    for (const term of filed) this.index.add(term, binding);
  }

  remove(binding: Binding): void {
    this.required.delete(binding);
    for (const term of [ALWAYS, ...conditionOf(binding).terms]) this.index.remove(term, binding);
  }

  match({ headers }: Address, found: Binding[]): void {
    const terms = new Set([ALWAYS]);
    for (const [name, field] of headers ?? []) terms.add(termOf(name)).add(termOf(name, field));
    for (const term of terms) {
      for (const binding of this.index.get(term) ?? []) {
        if (this.required.get(binding)?.every((other) => terms.has(other)) ?? true) found.push(binding);
      }
    }
  }
}
