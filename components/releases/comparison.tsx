import clsx from "clsx";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { ReasonKind } from "@/contract/look/reason-texts.ts";
import type { ReleaseGroup, ReleaseSide } from "@/contract/look/releases.ts";
import { useFormat } from "../text/format.ts";
import { GroupLink } from "../ui/group-link.tsx";
import { NameTd } from "../ui/name-cell.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { VerdictBadge } from "./verdict-badge.tsx";

export function Comparison({ groups }: { groups: ReleaseGroup[] }): ReactNode {
  const t = useTranslations();
  const { count, percent, duration } = useFormat();
  const columns: { label: string; kinds?: ReasonKind[]; show(side: ReleaseSide): string }[] = [
    {
      label: t("overview.columns.failureRate"),
      kinds: ["failures", "cause", "lost_leases"],
      show: (side) => (side.attempts > 0 ? percent(side.failureRate) : "–"),
    },
    { label: t("overview.columns.retryRate"), show: (side) => (side.attempts > 0 ? percent(side.retryRate) : "–") },
    {
      label: t("overview.columns.backlog"),
      kinds: ["no_consumer", "stalled", "falling_behind"],
      show: (side) => count(side.backlog),
    },
    {
      label: t("releases.p99"),
      kinds: ["handler_time", "slow_attempts"],
      show: (side) => (side.p99Ms === null ? "–" : duration(side.p99Ms)),
    },
    { label: t("group.attempts"), show: (side) => count(side.attempts) },
  ];
  const head = (
    <>
      <Th>{t("common.group")}</Th>
      <Th>{t("releases.verdict")}</Th>
      {columns.map(({ label }) => (
        <Th key={label} className="text-center!">
          {label}
        </Th>
      ))}
    </>
  );
  return (
    <Table label={t("releases.beforeAfter")} head={head}>
      {groups.map(({ topic, group, verdict, reasons, deleted, before, after }, index) => (
        <Row key={`${topic}/${group}/${deleted && index}`}>
          <NameTd>{deleted ? `${topic} / ${group}` : <GroupLink topic={topic} group={group} />}</NameTd>
          <Td>
            <VerdictBadge verdict={verdict} reasons={reasons} />
          </Td>
          {columns.map(({ label, kinds, show }) => (
            <Td key={label}>
              <span className="grid min-w-28 grid-cols-[1fr_auto_1fr] gap-1.5 text-muted tabular-nums">
                <span className="text-right">{show(before)}</span>
                <span role="img" aria-label={t("releases.to")}>
                  →
                </span>
                <span
                  className={clsx(
                    "font-medium",
                    verdict === "regressed" && reasons.some(({ kind }) => kinds?.includes(kind))
                      ? "text-bad"
                      : "text-ink",
                  )}
                >
                  {show(after)}
                </span>
              </span>
            </Td>
          ))}
        </Row>
      ))}
    </Table>
  );
}
