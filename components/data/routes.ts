import type { RouteInput, RouteOutput } from "@/contract/route.ts";
import type { RouteName, RouteOf } from "@/contract/routes/index.ts";

export type ReadName = { [N in RouteName]: RouteOf<N>["method"] extends "GET" ? N : never }[RouteName];
export type WriteName = Exclude<RouteName, ReadName>;
export type Input<N extends RouteName> = RouteInput<RouteOf<N>>;
export type Output<N extends RouteName> = RouteOutput<RouteOf<N>>;

/** The server hands these to the browser, so that it need not load every route with its schemas. */
export type ReadPaths = Record<ReadName, string>;
