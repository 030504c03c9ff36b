import { routeUrl } from "../../contract/route.ts";

export function topicPath(topic: string): string {
  return routeUrl("/topics/{topic}", { topic: named("topic", topic) });
}

export function groupPath(topic: string, group: string): string {
  return `${topicPath(topic)}/groups/${encodeURIComponent(named("group", group))}`;
}

export function schedulePath(topic: string, name: string): string {
  return `${topicPath(topic)}/schedules/${encodeURIComponent(named("schedule", name))}`;
}

/** Without this, a missing setting would quietly make a topic called "undefined". */
export function named(what: string, name: string): string {
  if (typeof name !== "string" || name === "") throw new TypeError(`The ${what} must be a name, such as "orders".`);
  return name;
}
