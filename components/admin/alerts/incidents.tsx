import { BellRing, CircleCheck } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Incident } from "@/contract/alerts.ts";
import { useRead } from "../../data/use-read.ts";
import { useFormat } from "../../text/format.ts";
import { Badge } from "../../ui/badge.tsx";
import { Link } from "../../ui/link.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { LongName } from "../../ui/long-name.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Panel } from "../../ui/panel.tsx";
import { Segmented } from "../../ui/segmented.tsx";
import { AgoTd, Row, Table, Td, Th } from "../../ui/table.tsx";
import { useNoticeLanguage } from "./use-notice-language.ts";

const SHOWN = parseAsStringLiteral(["all", "firing"]).withDefault("all");

export function IncidentBadge({ incident: { state, closedBecause } }: { incident: Incident }): ReactNode {
  const t = useTranslations("admin.incidents");
  const closed = useTranslations("releases.closedAlerts");
  if (closedBecause) return <Badge>{closed(closedBecause)}</Badge>;
  return (
    <Badge tone={state === "firing" ? "bad" : "good"} icon={state === "firing" ? BellRing : CircleCheck}>
      {t(state)}
    </Badge>
  );
}

/** It stays on this host, which may not be the public one that notices link to. */
export function IncidentLink({ incident: { link, topic, group } }: { incident: Incident }): ReactNode {
  const { pathname, search } = new URL(link);
  return (
    <Link href={pathname + search} className="link">
      {topic} / {group}
    </Link>
  );
}

function IncidentRow({ incident }: { incident: Incident }): ReactNode {
  const t = useTranslations("admin");
  const format = useFormat();
  const { kind, summary, cause, since, clearedAt } = incident;
  return (
    <Row>
      <Td>
        <IncidentBadge incident={incident} />
      </Td>
      <Td className="font-medium">{t(`kinds.${kind}`)}</Td>
      <Td className="max-w-72">
        <LongName>
          <IncidentLink incident={incident} />
        </LongName>
      </Td>
      <Td grow title={[summary, cause].join("\n")}>
        {summary} {cause && <span className="font-mono text-muted text-xs">{cause}</span>}
      </Td>
      <AgoTd at={since} />
      <Td numeric className="text-muted">
        {clearedAt ? format.duration(Date.parse(clearedAt) - Date.parse(since)) : "–"}
      </Td>
    </Row>
  );
}

export function Incidents(): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const paging = usePaging();
  const [shown, setShown] = useQueryState("incidents", SHOWN);
  const state = shown === "firing" ? shown : undefined;
  const query = { limit: 10, cursor: paging.cursor, language: useNoticeLanguage(), state };
  const list = useRead("listIncidents", { query }, { keepPrevious: true });
  const filter = (
    <Segmented
      label={common("state")}
      value={shown}
      options={[
        { value: "all", label: common("all") },
        { value: "firing", label: t("incidents.firing") },
      ]}
      onChange={(value) => {
        paging.go([]);
        setShown(value);
      }}
    />
  );
  const head = (
    <>
      <Th>{common("state")}</Th>
      <Th>{t("rules.kind")}</Th>
      <Th>{common("group")}</Th>
      <Th>{t("incidents.what")}</Th>
      <Th>{t("incidents.since")}</Th>
      <Th numeric>{t("incidents.lasted")}</Th>
    </>
  );
  return (
    <Panel title={t("incidents.title")} actions={filter}>
      <Loaded query={list}>
        {({ incidents, nextCursor }) => (
          <>
            {incidents.length === 0 ? (
              <p className="p-4 text-muted">{t(state ? "incidents.noneFiring" : "incidents.empty")}</p>
            ) : (
              <Table label={t("incidents.title")} head={head}>
                {incidents.map((incident) => (
                  <IncidentRow key={incident.id} incident={incident} />
                ))}
              </Table>
            )}
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
