import type { z } from "zod";

export const API_PREFIX = "/api/v1";

/** One route of the API. Validation, the OpenAPI document and the console's calls are all derived from it. */
export interface Route {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** Below `API_PREFIX`, with parameters in braces. */
  path: string;
  summary: string;
  /** Of a success; 200 unless given. */
  status?: number;
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  response: z.ZodType;
}

export type Routes = Record<string, Route>;

type Part = "params" | "query" | "body";

type OptionalQuery<R extends Route> = Record<never, never> extends z.input<R["query"]> ? "query" : never;

/** What a caller sends. */
export type RouteInput<R extends Route> = { [P in Exclude<Part & keyof R, OptionalQuery<R>>]: z.input<R[P]> } & {
  [P in OptionalQuery<R> & keyof R]?: z.input<R[P]>;
};

/** The same after validation. */
export type ParsedInput<R extends Route> = { [P in Part & keyof R]: z.output<R[P]> };

export type RouteOutput<R extends Route> = z.output<R["response"]>;

/** The path and query string of a call. Query fields that are null or undefined are left out. */
export function routeUrl(path: string, params: object = {}, query: object = {}): string {
  const values = new Map(Object.entries(params));
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(values.get(name))));
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)).toString();
  return `${API_PREFIX}${filled}${search && `?${search}`}`;
}
