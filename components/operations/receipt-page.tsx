"use client";

import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Operation, OperationReceipt } from "@/contract/operations.ts";
import { usePathParams } from "../data/use-path-params.ts";
import { useRead } from "../data/use-read.ts";
import { FilterFacts } from "../filter/filter-value.tsx";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Fact, Facts } from "../ui/facts.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";
import { OperationControls } from "./operation-controls.tsx";
import { OperationBadge, OutcomeMeter, OutcomeSentence } from "./outcome.tsx";
import { RateControl, useRateEdit } from "./rate-control.tsx";
import { SampleTable } from "./sample-table.tsx";

function Progress({ operation, children }: { operation: OperationReceipt; children: ReactNode }): ReactNode {
  const t = useTranslations("operations");
  const format = useFormat();
  const { state, total, applied, skipped, tryFirst, ratePerSecond } = operation;
  const left = total - applied - skipped;
  return (
    <Panel padded>
      <p data-testid="outcome" className="text-lg tracking-tight">
        <OutcomeSentence operation={operation} />
      </p>
      <OutcomeMeter operation={operation} />
      <p className="dotted -mt-2 text-muted text-xs tabular-nums">
        <span>{t("handled", { count: applied + skipped, total })}</span>
        {state === "running" && ratePerSecond && (
          <span>{t("timeLeft", { time: format.duration(Math.ceil(left / ratePerSecond) * 1000) })}</span>
        )}
      </p>
      {state === "paused" && applied === tryFirst && (
        <Notice tone="accent">{t("triedFirst", { count: applied })}</Notice>
      )}
      {skipped > 0 && <Notice>{t("skipped", { count: skipped })}</Notice>}
      {state === "cancelled" && left > 0 && <Notice>{t("untouched", { count: left })}</Notice>}
      {children}
    </Panel>
  );
}

function Details({ operation }: { operation: Operation }): ReactNode {
  const t = useTranslations();
  const { action, filter, ratePerSecond, createdBy, startedBy, startedAt, finishedAt } = operation;
  return (
    <Panel title={t("operations.details")} padded>
      <Facts>
        <Fact label={t("operations.operation")}>
          {t(`operations.names.${action}`)} <span className="text-muted tabular-nums">#{operation.id}</span>
        </Fact>
        {filter ? (
          <FilterFacts filter={filter} />
        ) : (
          <Fact label={t("shell.messages")}>
            {t("operations.selected")} · {operation.topics.join(", ")}
          </Fact>
        )}
        <Fact label={t("operations.rate")}>
          {ratePerSecond ? t("common.perSecond", { rate: String(ratePerSecond) }) : t("operations.noLimit")}
        </Fact>
        <Fact label={t("operations.createdBy")}>{createdBy !== startedBy && createdBy}</Fact>
        <Fact label={t("operations.by")}>{startedBy}</Fact>
        <Fact label={t("operations.started")}>{startedAt && <Time at={startedAt} />}</Fact>
        <Fact label={t("operations.finished")}>{finishedAt && <Time at={finishedAt} />}</Fact>
      </Facts>
    </Panel>
  );
}

const isMoving = (operation: Operation | undefined): boolean =>
  operation?.state === "running" || !!operation?.outcomes.open;

export function ReceiptPage(): ReactNode {
  const t = useTranslations();
  const params = usePathParams<"id">();
  const query = useRead("getOperation", { params }, { refreshMs: (operation) => (isMoving(operation) ? 1000 : 3000) });
  const rate = useRateEdit(query.data?.ratePerSecond);
  return (
    <Page
      title={
        query.data
          ? `${t(`operations.names.${query.data.action}`)} · ${query.data.topics.join(", ")}`
          : t("operations.operation")
      }
      trail={[{ label: t("shell.operations"), href: links.operations() }]}
      badges={query.data && <OperationBadge state={query.data.state} />}
      actions={query.data && <OperationControls operation={query.data} hasInvalidRate={rate.isInvalid} />}
    >
      <Loaded query={query}>
        {(receipt) => (
          <>
            <Progress operation={receipt}>
              <RateControl receipt={receipt} edit={rate} />
            </Progress>
            <div className="grid items-start gap-4 lg:grid-cols-[2fr_3fr]">
              <Details operation={receipt} />
              {receipt.sample.length > 0 && (
                <Panel title={t("operations.sample")}>
                  <SampleTable sample={receipt.sample} past={receipt.applied > 0} />
                </Panel>
              )}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
