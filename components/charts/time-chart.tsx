import { type ReactNode, useState } from "react";
import {
  Area,
  AreaChart,
  CartesianGrid,
  type MouseHandlerDataParam,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import { useLocale, useTranslations } from "use-intl";
import type { Point, Series } from "@/contract/look/figures.ts";
import { ChartTooltip, Swatch } from "./chart-legend.tsx";
import { timeTicks } from "./time-ticks.ts";
import type { Span } from "./use-time-range.ts";

export interface Line {
  label: string;
  colour: string;
  /** Tells it from the chart's other line without colour. */
  dashed?: boolean;
  /** Null leaves a gap. */
  value(point: Point, seconds: number): number | null;
}

export interface ChartSpec {
  title: string;
  lines: Line[];
  format(value: number): string;
  /** The least that the axis reaches, so that a quiet chart does not magnify noise. */
  floor: number;
}

interface TimeChartProps extends ChartSpec {
  series: Series;
  span: Span | null;
  onSelect(span: Span | null): void;
}

const TICK = { fill: "var(--muted)", fontSize: 11 };

/** The round number at or above a peak whose half is round too. */
function axisTop(peak: number): number {
  const power = 10 ** Math.floor(Math.log10(peak));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= peak) ?? 10);
}

export function TimeChart({ title, lines, format, floor, series, span, onSelect }: TimeChartProps): ReactNode {
  const t = useTranslations("group");
  const [drag, setDrag] = useState<[number, number] | null>(null);
  const end = Date.parse(series.to);
  const rows = series.points.map((point) => {
    const at = Date.parse(point.at);
    // The last step is still running, so its rate is over the part that has passed.
    const seconds = Math.max(1000, Math.min(series.stepMs, end - at)) / 1000;
    const releases = series.releases.filter(
      (release) => Math.floor((Date.parse(release.at) - at) / series.stepMs) === 0,
    );
    return { at, releases, values: lines.map((line) => line.value(point, seconds)) };
  });
  const [from, to] = [rows[0]?.at ?? end, rows.at(-1)?.at ?? end];
  const { ticks, label } = timeTicks(from, to, useLocale());
  const top = axisTop(Math.max(floor, ...rows.flatMap(({ values }) => values.map((value) => value ?? 0))));
  const marked = drag ? { from: Math.min(...drag), to: Math.max(...drag) } : span;
  const timeAt = ({ activeLabel }: MouseHandlerDataParam): number | null =>
    activeLabel == null ? null : Number(activeLabel);
  const finish = (): void => {
    if (drag && marked)
      onSelect(marked.from === marked.to ? null : { from: marked.from, to: marked.to + series.stepMs });
    setDrag(null);
  };
  return (
    <figure aria-label={title} className="relative min-w-0 select-none rounded-lg border bg-surface pt-3 pr-3 pb-1">
      <figcaption className="flex items-center justify-between gap-4 pr-1 pl-4">
        <span className="font-medium">{title}</span>
        <span className="flex gap-3 text-muted text-xs">
          {lines.length > 1 && lines.map((line) => <Swatch key={line.label} line={line} />)}
        </span>
      </figcaption>
      <AreaChart
        responsive
        aria-label={title}
        data={rows}
        syncId="time"
        className="h-40 w-full [&_*:not(:focus-visible)]:outline-none"
        style={{ cursor: "crosshair" }}
        margin={{ top: 20, right: 4, bottom: 0, left: 0 }}
        onMouseDown={(state) => {
          const at = timeAt(state);
          if (at !== null) setDrag([at, at]);
        }}
        onMouseMove={(state) => setDrag((now) => now && [now[0], timeAt(state) ?? now[1]])}
        onMouseUp={finish}
        onMouseLeave={finish}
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
          width={56}
        />
        <Tooltip
          isAnimationActive={false}
          filterNull={false}
          position={{ y: 16 }}
          cursor={{ stroke: "var(--muted)" }}
          content={({ payload }) =>
            payload[0] && <ChartTooltip lines={lines} format={format} {...payload[0].payload} />
          }
        />
        {marked && marked.to > from && (
          <ReferenceArea
            x1={Math.max(from, marked.from)}
            x2={Math.min(to, marked.to)}
            fill="var(--accent)"
            fillOpacity={0.12}
          />
        )}
        {series.releases.map((release) => {
          const at = Math.min(to, Date.parse(release.at));
          // Of markers that stand too close for their names, the last is named. The tooltip names each.
          const crowded = series.releases.some(
            (other) => other.at > release.at && Date.parse(other.at) - at < (to - from) / 2,
          );
          const position = at > (from + to) / 2 ? "insideTopRight" : "insideTopLeft";
          return (
            <ReferenceLine
              key={release.id}
              x={at}
              stroke="var(--muted)"
              strokeDasharray="3 3"
              label={crowded ? undefined : { ...TICK, value: release.name, position, offset: 0, dy: -14 }}
            />
          );
        })}
        {lines.map((line, index) => (
          <Area
            key={line.label}
            name={line.label}
            dataKey={(row: (typeof rows)[number]) => row.values[index]}
            stroke={line.colour}
            strokeWidth={1.5}
            strokeDasharray={line.dashed ? "4 3" : undefined}
            fill={line.colour}
            fillOpacity={line.dashed ? 0 : 0.08}
            activeDot={{ r: 3, stroke: "var(--surface)" }}
            isAnimationActive={false}
            dot={({ cx, cy, index: at }) => {
              // A value between two gaps has no line to stand on.
              const [before, value, after] = [at - 1, at, at + 1].map((near) => rows[near]?.values[index]);
              return value != null && before == null && after == null ? (
                <circle key={at} cx={cx} cy={cy} r={2} fill={line.colour} />
              ) : null;
            }}
          />
        ))}
      </AreaChart>
      {series.total.attempts === 0 && rows.every(({ values }) => values.every((value) => value === null)) && (
        <p className="pointer-events-none absolute inset-x-0 top-1/2 pl-10 text-center text-muted text-xs">
          {t("noAttempts")}
        </p>
      )}
    </figure>
  );
}
