import type { AmqpProperties } from "../../contract/amqp-properties.ts";
import { type Field, type FieldTable, packTable, unpackTable } from "./field-table.ts";
import { fieldToText, textField, textOf } from "./field-values.ts";
import type { Properties } from "./properties.ts";

export function headerTexts({ headers }: Properties): Record<string, string> {
  return Object.fromEntries([...(headers ?? [])].map(([name, field]) => [name, fieldToText(field)]));
}

/** All but the content type and the headers' text, which a message has fields for. */
export function propertyTexts({ headers, contentType, timestamp, ...rest }: Properties): Record<string, string> {
  const texts = Object.fromEntries(Object.entries(rest).map(([name, value]) => [name, String(value)]));
  if (timestamp !== undefined) texts.timestamp = fieldToText({ type: "timestamp", value: timestamp });
  const typed = [...(headers ?? [])].filter(([, field]) => textOf(field) !== fieldToText(field));
  if (typed.length > 0) texts.headersBase64 = packTable(new Map(typed));
  return texts;
}

function headersFromTexts(texts: Record<string, string>, typed: FieldTable): FieldTable {
  return new Map(
    Object.entries(texts).map(([name, text]): [string, Field] => {
      const field = typed.get(name);
      return [name, field && fieldToText(field) === text ? field : textField(text)];
    }),
  );
}

/** The reverse of `propertyTexts` and `headerTexts`. Throws a `Refusal` if `headersBase64` is no field table. */
export function propertiesFromTexts(
  { headersBase64 = "", expiration, timestamp, ...rest }: AmqpProperties,
  headers: Record<string, string> | undefined,
): Properties {
  const seconds = /^\d*$/.test(timestamp ?? "") ? timestamp : Math.floor(Date.parse(timestamp ?? "") / 1000);
  return {
    ...rest,
    headers: headers && headersFromTexts(headers, unpackTable(headersBase64)),
    expiration: expiration?.toString(),
    timestamp: seconds === undefined ? undefined : BigInt(seconds),
  };
}
