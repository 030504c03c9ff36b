import { fieldToText } from "./field-values.ts";
import type { Properties } from "./properties.ts";

export function headerTexts({ headers }: Properties): Record<string, string> {
  return Object.fromEntries([...(headers ?? [])].map(([name, field]) => [name, fieldToText(field)]));
}

/** All but the headers and the content type, which a message has fields for. */
export function propertyTexts({ headers, contentType, timestamp, ...rest }: Properties): Record<string, string> {
  const texts = Object.fromEntries(Object.entries(rest).map(([name, value]) => [name, String(value)]));
  if (timestamp !== undefined) texts.timestamp = fieldToText({ type: "timestamp", value: timestamp });
  return texts;
}
