"use client";

import { Plus, Rocket } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { ReleaseSummary } from "@/contract/look/releases.ts";
import { API_PREFIX } from "@/contract/route.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { CodeBlock } from "../ui/code.tsx";
import { Nothing } from "../ui/count.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Link } from "../ui/link.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { NameTd } from "../ui/name-cell.tsx";
import { Page } from "../ui/page.tsx";
import { Pager, usePaging } from "../ui/pager.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { MarkReleaseDialog } from "./mark-release-dialog.tsx";
import { VerdictBadge } from "./verdict-badge.tsx";

const NAMES_SHOWN = 3;

function ReleaseRow({
  release: { id, name, verdict, settled, regressed, topics, groupNames, by, at },
}: {
  release: ReleaseSummary;
}): ReactNode {
  const t = useTranslations();
  const some = (names: string[]): string => {
    const shown = names.slice(0, NAMES_SHOWN).join(", ");
    return names.length > NAMES_SHOWN
      ? t("releases.andMore", { names: shown, count: names.length - NAMES_SHOWN })
      : shown;
  };
  return (
    <Row>
      <NameTd className="w-1/3 min-w-40">
        <Link href={links.release(id)} className="link font-medium">
          {name}
        </Link>
      </NameTd>
      <Td>
        <VerdictBadge verdict={verdict} /> {!settled && <Badge>{t("releases.watching")}</Badge>}
      </Td>
      <NameTd className="w-1/3 min-w-40">
        {some(regressed.map(({ topic, group }) => `${topic} / ${group}`)) || <Nothing />}
      </NameTd>
      <NameTd className="w-1/4 min-w-32">
        {topics ? some(topics) : t("common.allTopics")}
        {groupNames && <span className="text-muted"> / {some(groupNames)}</span>}
      </NameTd>
      <NameTd className="min-w-28">{by}</NameTd>
      <Td className="text-muted">
        <Time at={at} />
      </Td>
    </Row>
  );
}

export function ReleasesPage(): ReactNode {
  const t = useTranslations();
  const can = useCan();
  const paging = usePaging();
  const [marking, setMarking] = useState(false);
  const query = useRead("listReleases", { query: { cursor: paging.cursor, limit: 25 } }, { refreshMs: 10_000 });
  const head = (
    [
      "releases.release",
      "releases.verdict",
      "releases.regressedGroups",
      "releases.topics",
      "operations.by",
      "releases.at",
    ] as const
  ).map((key) => <Th key={key}>{t(key)}</Th>);
  return (
    <Page
      title={t("shell.releases")}
      description={t("releases.description")}
      actions={
        can("operate") && (
          <Button icon={Plus} onClick={() => setMarking(true)}>
            {t("releases.mark")}
          </Button>
        )
      }
    >
      <Panel>
        <Loaded query={query}>
          {({ releases, nextCursor }) => (
            <>
              {releases.length === 0 ? (
                <EmptyState icon={Rocket} title={t("releases.empty")} hint={t("releases.emptyHint")}>
                  <CodeBlock
                    text={`curl ${location.origin}${API_PREFIX}/releases \\\n  -H "Authorization: Bearer $GLASSMQ_TOKEN" -d '{"name": "1.8.0"}'`}
                  />
                </EmptyState>
              ) : (
                <Table label={t("shell.releases")} head={head}>
                  {releases.map((release) => (
                    <ReleaseRow key={release.id} release={release} />
                  ))}
                </Table>
              )}
              <Pager paging={paging} nextCursor={nextCursor} />
            </>
          )}
        </Loaded>
      </Panel>
      {marking && <MarkReleaseDialog onClose={() => setMarking(false)} />}
    </Page>
  );
}
