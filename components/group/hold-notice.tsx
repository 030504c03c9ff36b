import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Group } from "@/contract/groups.ts";
import { Notice } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";
import { PauseButton } from "./pause-button.tsx";

/** Says that the group's breaker, or a consumer's `pauseMs`, holds it, and offers to end that. */
export function HoldNotice({ group }: { group: Group }): ReactNode {
  const t = useTranslations("group.held");
  const { breakerOpenedAt, pausedUntil, paused } = group;
  if (!breakerOpenedAt && !pausedUntil) return null;
  return (
    <Notice tone="warn" action={!paused && <PauseButton group={group} held />}>
      {breakerOpenedAt && <p>{t.rich("byBreaker", { when: () => <Time at={breakerOpenedAt} /> })}</p>}
      {pausedUntil && <p>{t.rich("byConsumer", { when: () => <Time at={pausedUntil} /> })}</p>}
    </Notice>
  );
}
