/** A delivery as a filter's `only` and `except` name it. Without a group, it stands for all of the message's. */
export interface ListedRef {
  id: string;
  group: string | null;
}

/** As in `41:stock,42`, with each group percent-encoded. */
export function writeDeliveryList(refs: readonly ListedRef[]): string {
  return refs.map(({ id, group }) => (group === null ? id : `${id}:${encodeURIComponent(group)}`)).join(",");
}

/** Null if the text is not such a list. */
export function readDeliveryList(text: string): ListedRef[] | null {
  const entries = text.split(",").map((entry) => /^(\d{1,15})(?::(.+))?$/s.exec(entry));
  try {
    const refs = entries.flatMap((entry) =>
      entry ? { id: entry[1] ?? "", group: entry[2] ? decodeURIComponent(entry[2]) : null } : [],
    );
    return refs.length === entries.length ? refs : null;
  } catch {
    return null;
  }
}
