export interface Page {
  limit: number;
  cursor?: string;
}

/** Sorts by `keyOf`. The cursor is the last key of the page before. */
export function pageOf<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
  { limit, cursor }: Page,
): { page: Item[]; nextCursor: string | null } {
  const after = cursor === undefined ? undefined : Buffer.from(cursor, "base64url").toString().slice(1);
  const keyed = items
    .map((item) => ({ item, key: keyOf(item) }))
    .filter(({ key }) => after === undefined || key > after);
  const page = keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).slice(0, limit);
  // The mark keeps the cursor from being empty, as the default exchange's name is.
  const nextCursor = keyed.length > limit ? Buffer.from(`>${page.at(-1)?.key}`).toString("base64url") : null;
  return { page: page.map(({ item }) => item), nextCursor };
}
