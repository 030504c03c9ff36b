import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Episode } from "@/contract/look/episodes.ts";
import type { Series } from "@/contract/look/figures.ts";
import { useFormat } from "../text/format.ts";
import type { ChartSpec } from "./chart-spec.ts";
import { TimeChart } from "./time-chart.tsx";
import type { TimeRange } from "./use-time-range.ts";

export function SeriesCharts({
  series,
  episodes,
  time,
}: {
  series: Series;
  episodes: Episode[];
  time: TimeRange;
}): ReactNode {
  const t = useTranslations("group.charts");
  const { compact, percent, duration } = useFormat();
  const charts: ChartSpec[] = [
    {
      title: t("backlog"),
      format: compact,
      floor: 10,
      curves: [{ label: t("backlog"), colour: "var(--accent)", value: (point) => point.backlog }],
    },
    {
      title: t("throughput"),
      format: compact,
      floor: 0.1,
      curves: [
        { label: t("out"), colour: "var(--good)", perSecond: true, value: (point) => point.succeeded + point.dead },
        { label: t("in"), colour: "var(--muted)", dashed: true, perSecond: true, value: (point) => point.published },
      ],
    },
    {
      title: t("failureRate"),
      format: percent,
      floor: 0.04,
      curves: [{ label: t("failureRate"), colour: "var(--bad)", value: (point) => point.failureRate }],
    },
    {
      title: t("retries"),
      format: compact,
      floor: 0.1,
      curves: [
        { label: t("retried"), colour: "var(--warn)", perSecond: true, value: (point) => point.retries },
        { label: t("died"), colour: "var(--bad)", dashed: true, perSecond: true, value: (point) => point.dead },
      ],
    },
    {
      title: t("handlerTime"),
      format: duration,
      floor: 10,
      curves: [
        { label: "p50", colour: "var(--accent)", value: (point) => point.p50Ms },
        { label: "p99", colour: "var(--muted)", dashed: true, value: (point) => point.p99Ms },
      ],
    },
  ];
  return (
    <div className="grid gap-3 md:grid-cols-6 md:*:col-span-3 md:max-xl:*:last:col-span-6 xl:*:nth-[n+3]:col-span-2">
      {charts.map((chart) => (
        <TimeChart
          key={chart.title}
          {...chart}
          series={series}
          episodes={episodes}
          span={time.zoomed ? null : time.span}
          // On a zoomed chart a click has no selection to clear.
          onSelect={(span) => (span || !time.zoomed) && time.select(span, series)}
        />
      ))}
    </div>
  );
}
