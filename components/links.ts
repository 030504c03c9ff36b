type Query = Record<string, string | number | boolean | null | undefined>;

function withQuery(path: string, query: Query = {}): string {
  const entries = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries)}` : path;
}

const topicPath = (topic: string): string => `/topics/${encodeURIComponent(topic)}`;

/** A pasted log line can be longer than an address may be. The address is also sent again, as the referrer. */
function withinAddress(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(2048));
  return text.slice(0, read);
}

/** The address of every page. */
export const links = {
  overview: (): string => "/",
  signIn: (next?: string): string => withQuery("/sign-in", { next: next === "/" ? null : next }),
  topic: (topic: string, query?: Query): string => withQuery(topicPath(topic), query),
  group: (topic: string, group: string, query?: Query): string =>
    withQuery(`${topicPath(topic)}/groups/${encodeURIComponent(group)}`, query),
  search: (q: string): string => withQuery("/search", { q: withinAddress(q) }),
  messages: (filter?: Query): string => withQuery("/messages", filter),
  /** The messages whose last error has this cause. */
  cause: (filter: Query, { fingerprint, forwarded }: { fingerprint: string; forwarded?: true }): string =>
    withQuery("/messages", { ...filter, error: fingerprint, archived: forwarded && "any" }),
  message: (id: string): string => `/messages/${encodeURIComponent(id)}`,
  deadLetters: (query?: Query): string => withQuery("/dead-letters", query),
  operations: (): string => "/operations",
  operation: (id: string): string => `/operations/${id}`,
  releases: (): string => "/releases",
  release: (id: string): string => `/releases/${id}`,
  account: (): string => "/account",
  admin: (): string => "/admin",
};
