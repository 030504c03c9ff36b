import { SEARCH_VALUE_BYTES } from "../../../contract/fields.ts";
import type { IndexedValue } from "../../../db/search/values.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import { fieldReader, spellingsOf } from "./field-values.ts";

/** A message with more values in one field is indexed once, as `MANY_VALUES`, and every search of that field checks it. */
const MOST_VALUES = 100;
const MANY_VALUES = "\0many";

export function valuesToIndex(message: StoredMessage, fields: readonly string[]): IndexedValue[] {
  const read = fieldReader(message);
  return fields.flatMap((field) => {
    const values = new Set(
      read(field)
        .map(String)
        .filter((value) => value.length <= SEARCH_VALUE_BYTES),
    );
    return (values.size > MOST_VALUES ? [MANY_VALUES] : [...values]).map((value) => ({
      topicId: message.topicId,
      field,
      value,
      messageId: message.id,
    }));
  });
}

/** Everything that a message with this value can be indexed under. */
export function indexKeysOf(typed: string): string[] {
  return [...spellingsOf(typed), MANY_VALUES];
}
