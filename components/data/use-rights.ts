import type { Me } from "@/contract/access.ts";
import type { Right } from "@/contract/rights.ts";
import { useRead } from "./use-read.ts";

/** A paused page must also learn that its user has signed out in another tab, or has lost a right. */
export function useMe(): Me | undefined {
  return useRead("getMe", {}, { refreshMs: 5000, evenWhenPaused: true }).data;
}

/** Whether to offer something to this user. The broker checks again; until it has said who they are, the answer is no. */
export function useCan(): (right: Right, topic?: string | null) => boolean {
  const me = useMe();
  return (right, topic) => !!me?.rights.includes(right) && (!topic || !me.topics || me.topics.includes(topic));
}

/** Until the broker has said who the user is, the answer is yes, as it is for most. */
export function useSeesBodies(): boolean {
  return useMe()?.seesBodies ?? true;
}
