import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { VersionFigures } from "@/contract/look/figures.ts";
import { links } from "../links.ts";
import { Count, failureTone, Share } from "../ui/count.tsx";
import { Link } from "../ui/link.tsx";
import { Meter } from "../ui/meter.tsx";
import { NameTd } from "../ui/name-cell.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";

export function VersionsTable({
  topic,
  group,
  versions,
}: {
  topic: string;
  group: string;
  versions: VersionFigures[];
}): ReactNode {
  const t = useTranslations("group");
  const head = (
    <>
      <Th>{t("version")}</Th>
      <Th numeric>{t("attempts")}</Th>
      <Th numeric>{t("failureCount")}</Th>
      <Th numeric>{t("charts.failureRate")}</Th>
      <Th>{t("firstSeen")}</Th>
      <Th>{t("lastSeen")}</Th>
    </>
  );
  return (
    <Table label={t("versions")} head={head}>
      {versions.map(({ version, attempts, failed, failureRate, firstSeenAt, lastSeenAt }) => (
        <Row key={version ?? ""}>
          <NameTd>
            {version ? (
              <Link href={links.messages({ topic, group, version })} className="quiet-link">
                {version}
              </Link>
            ) : (
              <span className="text-muted">{t("noVersion")}</span>
            )}
          </NameTd>
          <Td numeric>
            <Count value={attempts} />
          </Td>
          <Td numeric>
            <Count value={failed} />
          </Td>
          <Td numeric>
            <span className="flex items-center justify-between gap-3">
              <Meter parts={{ bad: failed }} total={attempts} className="w-20" />
              <Share value={failureRate} of={attempts} tone={failureTone(failureRate)} />
            </span>
          </Td>
          <AgoTd at={firstSeenAt} />
          <AgoTd at={lastSeenAt} />
        </Row>
      ))}
    </Table>
  );
}
