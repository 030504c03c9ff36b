import type { ReactNode } from "react";
import { withWholeLastStep } from "./last-step.ts";

const [WIDTH, HEIGHT] = [90, 20];

interface SparklineProps {
  values: number[];
  /** The part of each value that failed. */
  failed: number[];
  /** How much of the last step is over, from 0 to 1. */
  lastElapsed: number;
  label: string;
}

/** Bars in two bare paths, since a page can hold hundreds and a chart of Recharts for each would stall it. */
export function Sparkline({ lastElapsed, label, ...counted }: SparklineProps): ReactNode {
  const [values, failed] = [
    withWholeLastStep(counted.values, lastElapsed),
    withWholeLastStep(counted.failed, lastElapsed),
  ];
  const peak = Math.max(1, ...values);
  const step = WIDTH / Math.max(1, values.length);
  const bars = (counts: number[], floor: number): string =>
    counts
      .map(
        (count, index) =>
          `M${((index + 0.5) * step).toFixed(1)} ${HEIGHT}v-${Math.max(count > 0 ? 1.5 : floor, (count / peak) * HEIGHT).toFixed(1)}`,
      )
      .join("");
  return (
    <svg role="img" aria-label={label} width={WIDTH} height={HEIGHT} strokeWidth={step * 0.67} className="shrink-0">
      <path d={bars(values, 1)} className="stroke-line-strong" />
      <path d={bars(failed, 0)} className="stroke-bad" />
    </svg>
  );
}
