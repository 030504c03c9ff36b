import type { ReactNode } from "react";
import { Area, AreaChart, CartesianGrid, ReferenceArea, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import { useLocale, useTranslations } from "use-intl";
import type { Episode } from "@/contract/look/episodes.ts";
import type { Series } from "@/contract/look/figures.ts";
import { ChartTooltip, Swatch } from "./chart-legend.tsx";
import { type ChartSpec, curveValues } from "./chart-spec.ts";
import { releaseLabels } from "./release-labels.ts";
import { timeTicks } from "./time-ticks.ts";
import { useDragSpan } from "./use-drag-span.ts";
import type { Span } from "./use-time-range.ts";
import { useWidth } from "./use-width.ts";

interface TimeChartProps extends ChartSpec {
  series: Series;
  episodes: Episode[];
  span: Span | null;
  onSelect(span: Span | null): void;
}

const AXIS_PX = 56;
const RIGHT_PX = 4;
const MARGIN_PX = 16;
const TICK = { fill: "var(--muted)", fontSize: 11 };

/** The round number at or above a peak whose half is round too. */
function axisTop(peak: number): number {
  const power = 10 ** Math.floor(Math.log10(peak));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= peak) ?? 10);
}

export function TimeChart({
  title,
  curves,
  format,
  floor,
  series,
  episodes,
  span,
  onSelect,
}: TimeChartProps): ReactNode {
  const t = useTranslations("group");
  const end = Date.parse(series.to);
  const [figure, width] = useWidth();
  const values = curves.map((curve) => curveValues(curve, series.points, series.stepMs));
  const rows = series.points.map((point, index) => {
    const at = Date.parse(point.at);
    const releases = series.releases.filter(
      (release) => Math.floor((Date.parse(release.at) - at) / series.stepMs) === 0,
    );
    return { at, releases, values: values.map((all) => all[index] ?? null) };
  });
  const [from, to] = [rows[0]?.at ?? end, rows.at(-1)?.at ?? end];
  const { ticks, label } = timeTicks(from, to, useLocale());
  const top = axisTop(Math.max(floor, ...rows.flatMap(({ values }) => values.map((value) => value ?? 0))));
  const labels = releaseLabels(series.releases, from, to, width - AXIS_PX - MARGIN_PX);
  const plot = { from, to, stepMs: series.stepMs, leftPx: AXIS_PX, rightPx: RIGHT_PX };
  const { dragged, handlers } = useDragSpan(plot, onSelect);
  const marked = dragged ?? span;
  return (
    <figure
      ref={figure}
      aria-label={title}
      className="relative min-w-0 select-none rounded-lg border bg-surface pt-3 pr-3 pb-1"
    >
      <figcaption className="flex items-center justify-between gap-4 pr-1 pl-4">
        <span className="font-medium">{title}</span>
        <span className="flex gap-3 text-muted text-xs">
          {curves.length > 1 && curves.map((curve) => <Swatch key={curve.label} curve={curve} />)}
        </span>
      </figcaption>
      <div {...handlers}>
        <AreaChart
          responsive
          aria-label={title}
          data={rows}
          syncId="time"
          className="h-40 w-full [&_*:not(:focus-visible)]:outline-none"
          style={{ cursor: "crosshair" }}
          margin={{ top: 20, right: RIGHT_PX, bottom: 0, left: 0 }}
        >
          <CartesianGrid vertical={false} stroke="var(--line)" />
          <XAxis
            dataKey="at"
            type="number"
            domain={[from, to]}
            ticks={ticks}
            tickFormatter={label}
            tick={TICK}
            tickLine={false}
            axisLine={false}
            minTickGap={16}
            height={24}
          />
          <YAxis
            domain={[0, top]}
            ticks={[0, top / 2, top]}
            tickFormatter={format}
            tick={TICK}
            tickLine={false}
            axisLine={false}
            width={AXIS_PX}
          />
          <Tooltip
            isAnimationActive={false}
            filterNull={false}
            position={{ y: 16 }}
            cursor={{ stroke: "var(--muted)" }}
            content={({ payload }) =>
              payload[0] && <ChartTooltip curves={curves} format={format} {...payload[0].payload} />
            }
          />
          {episodes.map(({ id, startedAt, endedAt }) => {
            // Points stand at the start of their step, so the shade does too. It is never too thin to see.
            const x1 = Math.max(from, Math.min(Date.parse(startedAt), to) - series.stepMs / 2);
            const x2 = Math.min(
              to,
              Math.max(endedAt ? Date.parse(endedAt) - series.stepMs / 2 : to, x1 + series.stepMs),
            );
            return <ReferenceArea key={id} className="episode" x1={x1} x2={x2} fill="var(--bad)" fillOpacity={0.09} />;
          })}
          {marked && marked.to > from && (
            <ReferenceArea
              x1={Math.max(from, marked.from)}
              x2={Math.min(to, marked.to)}
              fill="var(--accent)"
              fillOpacity={0.12}
            />
          )}
          {series.releases.map(({ id, at }) => {
            const { text, onLeft } = labels.get(id) ?? {};
            const position = onLeft ? "insideTopRight" : "insideTopLeft";
            return (
              <ReferenceLine
                key={id}
                x={Math.min(to, Date.parse(at))}
                stroke="var(--muted)"
                strokeDasharray="3 3"
                label={
                  text ? { ...TICK, value: text.replaceAll(" ", "\u00a0"), position, offset: 0, dy: -14 } : undefined
                }
              />
            );
          })}
          {curves.map((curve, index) => (
            <Area
              key={curve.label}
              name={curve.label}
              dataKey={(row: (typeof rows)[number]) => row.values[index]}
              stroke={curve.colour}
              strokeWidth={1.5}
              strokeDasharray={curve.dashed ? "4 3" : undefined}
              fill={curve.colour}
              fillOpacity={curve.dashed ? 0 : 0.08}
              activeDot={{ r: 3, stroke: "var(--surface)" }}
              isAnimationActive={false}
              dot={({ cx, cy, index: at }) => {
                // A value between two gaps has no line to stand on.
                const [before, value, after] = [at - 1, at, at + 1].map((near) => rows[near]?.values[index]);
                return value != null && before == null && after == null ? (
                  <circle key={at} cx={cx} cy={cy} r={2} fill={curve.colour} />
                ) : null;
              }}
            />
          ))}
        </AreaChart>
      </div>
      {rows.every(({ values }) => values.every((value) => value === null)) && (
        <p className="pointer-events-none absolute inset-x-0 top-1/2 pl-10 text-center text-muted text-xs">
          {t(series.total.attempts === 0 ? "noAttempts" : "noAnswers")}
        </p>
      )}
    </figure>
  );
}
