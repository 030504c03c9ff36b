import { Rocket } from "lucide-react";
import type { ReactNode } from "react";
import type { ReleaseMarker } from "@/contract/look/figures.ts";
import { Time } from "../ui/time.tsx";
import type { ChartSpec, Curve } from "./chart-spec.ts";

export function Swatch({ curve }: { curve: Curve }): ReactNode {
  return (
    <span className="flex items-center gap-1.5">
      <span
        className="w-3 border-t-2"
        style={{ borderColor: curve.colour, borderStyle: curve.dashed ? "dotted" : "solid" }}
      />
      {curve.label}
    </span>
  );
}

interface ChartTooltipProps extends Pick<ChartSpec, "curves" | "format"> {
  at: number;
  releases: ReleaseMarker[];
  values: (number | null)[];
}

export function ChartTooltip({ curves, format, at, releases, values }: ChartTooltipProps): ReactNode {
  return (
    <div className="flex flex-col gap-0.5 whitespace-nowrap rounded-md border bg-surface px-2 py-1.5 text-muted text-xs shadow-md">
      <Time at={at} />
      {releases.map(({ id, name }) => (
        <span key={id} className="wrap-anywhere flex w-max max-w-56 items-center gap-1.5 whitespace-normal text-ink">
          <Rocket className="size-3 shrink-0" />
          {name}
        </span>
      ))}
      {curves.map((curve, index) => (
        <div key={curve.label} className="flex justify-between gap-3">
          <Swatch curve={curve} />
          <b className="font-medium text-ink tabular-nums">{values[index] == null ? "–" : format(values[index])}</b>
        </div>
      ))}
    </div>
  );
}
