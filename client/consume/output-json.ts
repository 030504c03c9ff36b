import { LIMITS } from "../../contract/limits.ts";

/** The JSON of a result or of progress. Throws if it cannot be written, or is over the broker's limit. */
export function outputJson(value: unknown): string {
  const json = JSON.stringify(value) ?? "null";
  const bytes = Buffer.byteLength(json);
  if (bytes > LIMITS.outputBytes)
    throw new RangeError(`It has ${bytes} bytes, over the limit of ${LIMITS.outputBytes}.`);
  return json;
}
