import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Cause } from "@/contract/look/errors.ts";
import type { ReleaseGroup } from "@/contract/look/releases.ts";
import { CauseTraits } from "../causes/cause-traits.tsx";
import { chartsAround } from "../charts/ranges.ts";
import { links } from "../links.ts";
import { useCauseTitle } from "../text/cause-title.ts";
import { useFormat } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Count } from "../ui/count.tsx";
import { Link } from "../ui/link.tsx";
import { Panel } from "../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { ReasonList } from "./reason-list.tsx";
import { VerdictBadge } from "./verdict-badge.tsx";
import { VersionsTable } from "./versions-table.tsx";

function CauseCells({
  findings: { topic, group, deleted },
  cause,
}: {
  findings: ReleaseGroup;
  cause: Cause & { failures: number };
}): ReactNode {
  const title = useCauseTitle()(cause.title);
  const href = links.cause({ topic, group }, cause);
  return (
    <>
      <Td grow title={title} className="font-mono text-xs">
        {deleted ? (
          title
        ) : (
          <Link href={href} className="quiet-link">
            {title}
          </Link>
        )}
      </Td>
      <Td numeric>
        <Count value={cause.failures} />
      </Td>
    </>
  );
}

function ErrorTables({ findings }: { findings: ReleaseGroup }): ReactNode {
  const t = useTranslations();
  const { percent } = useFormat();
  const { newErrors, risenErrors } = findings;
  const known = risenErrors.filter(({ fingerprint }) => !newErrors.some((error) => error.fingerprint === fingerprint));
  const head = (title: string, last: string): ReactNode => (
    <>
      <Th>{title}</Th>
      <Th numeric>{t("group.failureCount")}</Th>
      <Th>{last}</Th>
    </>
  );
  return (
    <>
      {known.length > 0 && (
        <Table label={t("releases.risenErrors")} head={head(t("releases.risenErrors"), t("releases.shareOfAttempts"))}>
          {known.map((cause) => (
            <Row key={cause.fingerprint}>
              <CauseCells findings={findings} cause={cause} />
              <Td className="tabular-nums">
                <span className="text-muted">{cause.rateBefore === null ? "–" : percent(cause.rateBefore)} → </span>
                {percent(cause.rate)}
              </Td>
            </Row>
          ))}
        </Table>
      )}
      {newErrors.length > 0 && (
        <Table label={t("releases.newErrors")} head={head(t("releases.newErrors"), t("group.firstSeen"))}>
          {newErrors.map((cause) => (
            <Row key={cause.fingerprint}>
              <CauseCells findings={findings} cause={cause} />
              <AgoTd at={cause.firstSeenAt} />
            </Row>
          ))}
        </Table>
      )}
    </>
  );
}

/** What changed in one group: the reasons for its verdict, the errors that rose, and which consumer versions fail. */
export function GroupFindings({
  findings,
  at,
  until,
  withTraits,
}: {
  findings: ReleaseGroup;
  at: string;
  until: string;
  withTraits: boolean;
}): ReactNode {
  const t = useTranslations();
  const { topic, group, verdict, reasons, versions, deleted, endedAt } = findings;
  const title = (
    <>
      {topic} / {group} <VerdictBadge verdict={verdict} /> {deleted && <Badge>{t("releases.deleted")}</Badge>}
    </>
  );
  const [worst] = findings.risenErrors;
  const open = !deleted && (
    <ButtonLink size="sm" href={links.group(topic, group, chartsAround(at, endedAt ?? until))}>
      {t("overview.seeGroup")}
    </ButtonLink>
  );
  return (
    <Panel
      title={title}
      description={endedAt && t.rich("releases.endedAt", { when: () => <Time at={endedAt} /> })}
      actions={open}
    >
      <div className="divide-y [&_thead]:bg-page">
        {reasons.length > 0 && (
          <div className="flex flex-col gap-1 px-4 py-3">
            <ReasonList reasons={reasons} />
            {withTraits && worst && !deleted && (
              <CauseTraits topic={topic} group={group} fingerprint={worst.fingerprint} strongOnly />
            )}
          </div>
        )}
        <ErrorTables findings={findings} />
        {versions.some(({ version, failed }) => version && failed > 0) && (
          <VersionsTable topic={topic} group={group} versions={versions} />
        )}
      </div>
    </Panel>
  );
}
