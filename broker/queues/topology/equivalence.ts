import type { Field, FieldTable } from "../../../domain/amqp/field-table.ts";
import { comparable, fieldToText } from "../../../domain/amqp/field-values.ts";
import { Refusal } from "../../../domain/amqp/refusal.ts";

function inequivalent(resource: string, name: string, received: string, current: string): Refusal {
  const fault = `inequivalent arg '${name}' for ${resource}: received ${received} but current is ${current}`;
  return new Refusal("PRECONDITION_FAILED", `${fault}; declare it as it is, or delete it first`, "conflict");
}

/** Each entry is a name with the value received and the current one. */
export function checkSameValues(resource: string, values: Record<string, [unknown, unknown]>): void {
  for (const [name, [received, current]] of Object.entries(values)) {
    if (received !== current) throw inequivalent(resource, name, `'${received}'`, `'${current}'`);
  }
}

function described(field: Field | undefined, other: Field | undefined): string {
  if (!field || (field.type === "void" && other)) return "none";
  // Or 100 and 100.0 would read the same.
  const point = (field.type === "double" || field.type === "float") && Number.isInteger(field.value) ? ".0" : "";
  return other ? `'${fieldToText(field)}${point}'` : `the value '${fieldToText(field)}' of type '${field.type}'`;
}

export function checkSameArgument(resource: string, name: string, received: FieldTable, current: FieldTable): void {
  const [theirs, ours] = [received.get(name), current.get(name)];
  if ((theirs && comparable(theirs)) === (ours && comparable(ours))) return;
  throw inequivalent(resource, name, described(theirs, ours), described(ours, theirs));
}

/** For an argument that names an exchange. */
export function checkIsText(resource: string, name: string, table: FieldTable): void {
  const field = table.get(name);
  if (!field || field.type === "longstr") return;
  throw new Refusal(
    "PRECONDITION_FAILED",
    `invalid type '${field.type}' for arg '${name}' in ${resource}; give a string`,
  );
}
