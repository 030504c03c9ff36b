"use client";

import { Rocket } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { usePathParams } from "../data/use-path-params.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { ConfirmButton } from "../ui/confirm-button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";
import { Comparison } from "./comparison.tsx";
import { GroupFindings } from "./group-findings.tsx";
import { VERDICT_LOOKS, VerdictBadge } from "./verdict-badge.tsx";

export function ReleasePage(): ReactNode {
  const t = useTranslations("releases");
  const shell = useTranslations("shell");
  const router = useRouter();
  const can = useCan();
  const params = usePathParams<"id">();
  const query = useRead("getRelease", { params }, { refreshMs: (release) => !release?.settled && 5000 });
  const remove = useWrite("deleteRelease", { inlineError: true, onSuccess: () => router.replace(links.releases()) });
  const release = query.data;
  return (
    <Page
      title={release?.name ?? `#${params.id}`}
      trail={[{ label: shell("releases"), href: links.releases() }]}
      badges={release && <VerdictBadge verdict={release.verdict} />}
      description={release && t.rich("markedBy", { name: release.by, when: () => <Time at={release.at} /> })}
      actions={
        release &&
        can("operate") && (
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
        {({ at, verdict, regressed, settled, watchedUntil, groups }) => (
          <>
            <Notice tone={VERDICT_LOOKS[verdict].tone}>
              <b className="font-medium">{t(`summary.${verdict}`, { count: regressed.length })}</b>{" "}
              {!settled && t.rich("watchedUntil", { when: () => <Time at={watchedUntil} /> })}
            </Notice>
            <Panel title={t("beforeAfter")} description={t("beforeAfterHint")}>
              {groups.length > 0 ? <Comparison groups={groups} /> : <EmptyState icon={Rocket} title={t("noGroups")} />}
            </Panel>
            {groups
              .filter((each) => each.verdict === "regressed" || each.newErrors.length > 0)
              .map((findings) => (
                <GroupFindings key={`${findings.topic}/${findings.group}`} findings={findings} at={at} />
              ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}
