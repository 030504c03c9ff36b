import { Check, Minus, Users } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Filter } from "@/contract/groups.ts";
import type { Output } from "../data/routes.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { Badge } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Link } from "../ui/link.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { HeadersField, TextField } from "./draft-fields.tsx";
import { readPairs } from "./typed-values.ts";
import { useDraft } from "./use-draft.ts";

function FilterSummary({ filter }: { filter: Filter | null | undefined }): ReactNode {
  const t = useTranslations("configure");
  const headers = Object.entries(filter?.headers?.values ?? {}).map(([name, value]) => `${name}: ${value}`);
  const patterns = [...new Set(filter?.routingKeys)];
  if (patterns.length + headers.length === 0) return <span className="text-muted">{t("routing.everything")}</span>;
  return (
    <span className="flex flex-wrap items-center gap-1 py-2">
      {patterns.map((pattern) => (
        <Code key={pattern}>{pattern || '""'}</Code>
      ))}
      {headers.length > 0 && (
        <span className="text-muted text-xs">{t(`choices.${filter?.headers?.match ?? "all"}`)}</span>
      )}
      {headers.map((header) => (
        <Code key={header}>{header}</Code>
      ))}
    </span>
  );
}

function Results({ topic, groups }: { topic: string } & Output<"testRouting">): ReactNode {
  const t = useTranslations();
  const stored = useRead("getTopic", { params: { topic } }).data?.groups;
  const settings = new Map(stored?.map((group) => [group.name, group]));
  if (groups.length === 0) return <EmptyState icon={Users} title={t("configure.routing.noGroups")} />;
  const reached = groups.filter((group) => group.reached).length;
  return (
    <>
      <p role="status" className="px-4 pt-3 font-medium">
        {t("configure.routing.summary", { reached, total: groups.length })}
      </p>
      <Table
        label={t("configure.routing.title")}
        head={
          <>
            <Th>{t("common.group")}</Th>
            <Th>{t("configure.routing.result")}</Th>
            <Th>{t("configure.sections.filter.title")}</Th>
          </>
        }
      >
        {groups.map(({ group, missedBy }) => (
          <Row key={group}>
            <Td>
              <Link href={links.group(topic, group, { tab: "settings" })} className="quiet-link">
                {group}
              </Link>
            </Td>
            <Td className="min-w-56">
              <Badge tone={missedBy ? "neutral" : "good"} icon={missedBy ? Minus : Check}>
                {t(
                  `configure.routing.${missedBy === "routingKey" && settings.get(group)?.queue ? "notBound" : (missedBy ?? "reached")}`,
                )}
              </Badge>{" "}
              {missedBy === "notStarted" && (
                <span className="text-muted text-xs">
                  <Time at={settings.get(group)?.from} />
                </span>
              )}
            </Td>
            <Td className="w-full min-w-56">
              {settings.get(group)?.queue ? (
                <Link href={links.topic(topic, { tab: "exchanges" })} className="link">
                  {t("configure.routing.byBindings")}
                </Link>
              ) : (
                settings.has(group) && <FilterSummary filter={settings.get(group)?.filter} />
              )}
            </Td>
          </Row>
        ))}
      </Table>
    </>
  );
}

export function RoutingTester({ topic }: { topic: string }): ReactNode {
  const t = useTranslations("configure.routing");
  const draft = useDraft({}, `routing ${topic}`);
  const pairs = readPairs(draft.text("headers")).map(([name, value]) => [name.trim(), value]);
  const headers = JSON.stringify(Object.fromEntries(pairs.filter(([name]) => name)));
  const query = { routingKey: draft.text("routingKey"), headers };
  const test = useRead("testRouting", { params: { topic }, query }, { keepPrevious: true });
  return (
    <Panel title={t("title")} description={t("hint")}>
      <div className="border-b p-4">
        <div className="grid max-w-xl gap-4">
          <TextField draft={draft} name="routingKey" />
          <HeadersField draft={draft} name="headers" />
        </div>
      </div>
      <Loaded query={test}>{({ groups }) => <Results topic={topic} groups={groups} />}</Loaded>
    </Panel>
  );
}
