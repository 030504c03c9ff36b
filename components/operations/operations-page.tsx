"use client";

import { ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Operation } from "@/contract/operations.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { ButtonLink } from "../ui/button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Link } from "../ui/link.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { LongName } from "../ui/long-name.tsx";
import { Page } from "../ui/page.tsx";
import { Pager, usePaging } from "../ui/pager.tsx";
import { Panel } from "../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";
import { OperationBadge, OutcomeMeter, OutcomeSentence } from "./outcome.tsx";

function OperationRow({ operation }: { operation: Operation }): ReactNode {
  const t = useTranslations("operations");
  const { id, action, state, topics, filter, applied, skipped, total } = operation;
  return (
    <Row>
      <Td>
        <Link href={links.operation(id)} className="link font-medium">
          {t(`names.${action}`)} <span className="font-normal text-muted tabular-nums">#{id}</span>
        </Link>
      </Td>
      <Td>
        <OperationBadge state={state} />
      </Td>
      <Td className="max-w-64">
        <LongName>
          {topics.join(", ")}
          {filter?.group && ` / ${filter.group}`}
        </LongName>
      </Td>
      <Td>
        <span className="flex items-center gap-2 text-muted text-xs tabular-nums">
          <OutcomeMeter operation={operation} className="w-20" />
          {t("handled", { count: applied + skipped, total })}
        </span>
      </Td>
      <Td className="w-full">
        <OutcomeSentence operation={operation} />
      </Td>
      <Td>{operation.startedBy ?? operation.createdBy}</Td>
      <AgoTd at={operation.startedAt} />
    </Row>
  );
}

export function OperationsPage(): ReactNode {
  const t = useTranslations();
  const paging = usePaging();
  const query = useRead("listOperations", { query: { cursor: paging.cursor } });
  const head = (
    [
      "operations.operation",
      "common.state",
      "common.topic",
      "operations.progress",
      "operations.outcome",
      "operations.by",
      "operations.started",
    ] as const
  ).map((key) => <Th key={key}>{t(key)}</Th>);
  return (
    <Page title={t("shell.operations")} description={t("operations.description")}>
      <Panel>
        <Loaded query={query}>
          {({ operations, nextCursor }) => (
            <>
              {operations.length === 0 ? (
                <EmptyState icon={ListChecks} title={t("operations.empty")} hint={t("operations.emptyHint")}>
                  <ButtonLink href={links.deadLetters()}>{t("overview.seeDeadLetters")}</ButtonLink>
                </EmptyState>
              ) : (
                <Table label={t("shell.operations")} head={head}>
                  {operations.map((operation) => (
                    <OperationRow key={operation.id} operation={operation} />
                  ))}
                </Table>
              )}
              <Pager paging={paging} nextCursor={nextCursor} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
