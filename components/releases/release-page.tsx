"use client";

import { Rocket } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { LIMITS } from "@/contract/limits.ts";
import type { Release } from "@/contract/look/releases.ts";
import { usePathParams } from "../data/use-path-params.ts";
import { useRead } from "../data/use-read.ts";
import { useCan, useMe } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/confirm-button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";
import { Comparison } from "./comparison.tsx";
import { GroupFindings } from "./group-findings.tsx";
import { lacksAttempts, VERDICT_LOOKS, VerdictBadge } from "./verdict-badge.tsx";

/** Finding a cause's traits reads many bodies. */
const GROUPS_WITH_TRAITS = 3;
const GROUPS_AT_A_TIME = 50;
/** A marker made this long after its release says both times. */
const MARKED_LATER_MS = 5000;

function Origin({ release: { at, markedAt, by, topics, groupNames } }: { release: Release }): ReactNode {
  const t = useTranslations("releases");
  const format = useFormat();
  const isLater = markedAt !== null && Math.abs(Date.parse(markedAt) - Date.parse(at)) > MARKED_LATER_MS;
  return (
    <span className="dotted">
      <span>{t.rich("releasedAt", { when: () => <Time at={at} /> })}</span>
      <span>{t.rich(isLater ? "markedByAt" : "markedBy", { name: by, when: () => <Time at={markedAt} /> })}</span>
      {topics && <span>{t("ofTopics", { names: format.list(topics) })}</span>}
      {groupNames && <span>{t("ofGroups", { names: format.list(groupNames) })}</span>}
    </span>
  );
}

function Findings({ release, onMore }: { release: Release; onMore(): void }): ReactNode {
  const t = useTranslations("releases");
  const common = useTranslations("common");
  const { at, verdict, regressed, settled, watchedUntil, groups, moreGroups } = release;
  const summary =
    verdict === "unknown" && groups.every(({ reasons }) => lacksAttempts(reasons)) ? "fewAttempts" : verdict;
  return (
    <>
      <Notice tone={VERDICT_LOOKS[verdict].tone}>
        <b className="font-medium">{t(`summary.${summary}`, { count: regressed.length })}</b>{" "}
        {!settled &&
          verdict !== "regressed" &&
          groups.some(({ endedAt }) => !endedAt) &&
          t.rich("watchedUntil", { when: () => <Time at={watchedUntil} /> })}
      </Notice>
      {groups
        .filter(({ reasons, newErrors }) => !lacksAttempts(reasons) || newErrors.length > 0)
        .map((findings, index) => (
          <GroupFindings
            key={`${findings.topic}/${findings.group}/${findings.deleted && index}`}
            findings={findings}
            at={at}
            until={watchedUntil}
            withTraits={index < GROUPS_WITH_TRAITS}
          />
        ))}
      <Panel title={t("beforeAfter")} description={t("beforeAfterHint")}>
        {groups.length > 0 ? <Comparison groups={groups} /> : <EmptyState icon={Rocket} title={t("noGroups")} />}
        {moreGroups > 0 && (
          <div className="flex items-center justify-between border-t px-4 py-2 text-muted text-xs">
            {t("moreGroups", { count: moreGroups })}
            <Button size="sm" disabled={groups.length >= LIMITS.maxPage} onClick={onMore}>
              {common("loadMore")}
            </Button>
          </div>
        )}
      </Panel>
    </>
  );
}

export function ReleasePage(): ReactNode {
  const t = useTranslations("releases");
  const shell = useTranslations("shell");
  const router = useRouter();
  const can = useCan();
  const params = usePathParams<"id">();
  const [limit, setLimit] = useState(GROUPS_AT_A_TIME);
  const query = useRead(
    "getRelease",
    { params, query: { limit: Math.min(limit, LIMITS.maxPage) } },
    { refreshMs: (release) => !release?.settled && 3000, keepPrevious: true },
  );
  const remove = useWrite("deleteRelease", { inlineError: true, onSuccess: () => router.replace(links.releases()) });
  const release = query.data;
  const coversAll = useMe()?.topics === null;
  const mayRemove = can("operate") && (coversAll || release?.topics?.every((topic) => can("operate", topic)));
  return (
    <Page
      title={release?.name ?? t("release")}
      trail={[{ label: shell("releases"), href: links.releases() }]}
      badges={release && <VerdictBadge verdict={release.verdict} />}
      description={release && <Origin release={release} />}
      actions={
        release &&
        mayRemove && (
          <ConfirmButton
            confirm={{
              title: t("removeAsk", { name: release.name }),
              description: t("removeHint"),
              label: t("remove"),
              run: () => remove.mutateAsync({ params }),
            }}
          >
            {t("remove")}
          </ConfirmButton>
        )
      }
    >
      <Loaded query={query}>
        {(loaded) => <Findings release={loaded} onMore={() => setLimit(limit + GROUPS_AT_A_TIME)} />}
      </Loaded>
    </Page>
  );
}
