import type { Point } from "@/contract/look/figures.ts";

export interface Curve {
  label: string;
  colour: string;
  /** Tells it from the chart's other curve without colour. */
  dashed?: boolean;
  /** The value is a count in the step, which is drawn as a rate. */
  perSecond?: boolean;
  /** Null leaves a gap. */
  value(point: Point): number | null;
}

export interface ChartSpec {
  title: string;
  curves: Curve[];
  format(value: number): string;
  /** The least that the axis reaches, so that a quiet chart does not magnify noise. */
  floor: number;
}

/** A step that has only just begun has seen too little for a rate, so it is taken together with the one before. */
export function curveValues({ value, perSecond }: Curve, points: readonly Point[], stepMs: number): (number | null)[] {
  return points.map((point, index) => {
    if (!perSecond) return value(point);
    const steps = points.slice(point.elapsedMs < stepMs / 2 ? Math.max(index - 1, 0) : index, index + 1);
    const [count, ms] = steps.reduce(([all, time], step) => [all + (value(step) ?? 0), time + step.elapsedMs], [0, 0]);
    return (count * 1000) / Math.max(ms, 1000);
  });
}
