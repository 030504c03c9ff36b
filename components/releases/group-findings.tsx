import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { ReleaseGroup } from "@/contract/look/releases.ts";
import { rangeCovering } from "../charts/ranges.ts";
import { VersionsTable } from "../group/versions-table.tsx";
import { links } from "../links.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Count } from "../ui/count.tsx";
import { Link } from "../ui/link.tsx";
import { Panel } from "../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";
import { VerdictBadge } from "./verdict-badge.tsx";

/** What changed in one group: the errors that are new, and which consumer versions fail. */
export function GroupFindings({
  findings: { topic, group, verdict, newErrors, versions },
  at,
}: {
  findings: ReleaseGroup;
  at: string;
}): ReactNode {
  const t = useTranslations();
  const head = (
    <>
      <Th>{t("releases.newErrors")}</Th>
      <Th numeric>{t("group.failureCount")}</Th>
      <Th>{t("group.firstSeen")}</Th>
    </>
  );
  const open = (
    <ButtonLink size="sm" href={links.group(topic, group, { range: rangeCovering(at) })}>
      {t("overview.seeGroup")}
    </ButtonLink>
  );
  return (
    <Panel
      title={
        <>
          {topic} / {group} <VerdictBadge verdict={verdict} />
        </>
      }
      actions={open}
    >
      <div className="divide-y [&_thead]:bg-page">
        {newErrors.length > 0 && (
          <Table label={t("releases.newErrors")} head={head}>
            {newErrors.map(({ fingerprint, title, failures, firstSeenAt }) => (
              <Row key={fingerprint}>
                <Td grow>
                  <Link
                    href={links.messages({ topic, group, error: fingerprint })}
                    title={title}
                    className="quiet-link font-mono text-xs"
                  >
                    {title || t("deadLetters.noText")}
                  </Link>
                </Td>
                <Td numeric>
                  <Count value={failures} />
                </Td>
                <AgoTd at={firstSeenAt} />
              </Row>
            ))}
          </Table>
        )}
        {versions.some(({ version }) => version) && <VersionsTable topic={topic} group={group} versions={versions} />}
      </div>
    </Panel>
  );
}
