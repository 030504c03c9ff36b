import { type JSONPath, visit } from "jsonc-parser";
import { LIMITS } from "../../../contract/limits.ts";
import { Key } from "../../../contract/values.ts";

const GIVE_UP = new Error("The body is not JSON that a key can be read from");

/** The string, or a number's source text, at a dotted path in a JSON body. Null if there is none that can be a key. */
export function keyAtPath(body: string, keyPath: string): string | null {
  const steps = keyPath.split(".");
  let found: unknown = null;
  let depth = 0;
  const giveUp = (): never => {
    throw GIVE_UP;
  };
  const enter = (): void => void (++depth > LIMITS.jsonDepth && giveUp());
  const leave = (): void => void depth--;
  const onLiteralValue = (
    value: unknown,
    offset: number,
    length: number,
    _line: number,
    _column: number,
    path: () => JSONPath,
  ): void => {
    if (depth !== steps.length || !path().every((step, index) => String(step) === steps[index])) return;
    found = typeof value === "number" ? body.slice(offset, offset + length) : value;
  };
  try {
    visit(body, {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onLiteralValue,
      onError: giveUp,
    });
  } catch (error) {
    if (error === GIVE_UP) return null;
    throw error;
  }
  return Key.safeParse(found).data ?? null;
}
