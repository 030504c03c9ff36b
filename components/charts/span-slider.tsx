import { Slider } from "radix-ui";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Series } from "@/contract/look/figures.ts";
import { useFormat } from "../text/format.ts";
import type { Span } from "./use-time-range.ts";

const ENDS = ["from", "to"] as const;

interface SpanSliderProps {
  series: Series;
  span: Span | null;
  onSelect(span: Span | null): void;
}

/** Selects a span by keyboard or touch, as dragging across a chart does with a mouse. */
export function SpanSlider({ series: { points, stepMs, from }, span, onSelect }: SpanSliderProps): ReactNode {
  const t = useTranslations("group.span");
  const format = useFormat();
  const [moved, setMoved] = useState<Span | null>(null);
  const min = Date.parse(points[0]?.at ?? from);
  const max = min + Math.max(1, points.length) * stepMs;
  const shown = moved ?? span ?? { from: min, to: max };
  // On release only, so that a key held down makes one entry in the history and one request.
  const apply = (): void => {
    if (moved) onSelect(moved.from <= min && moved.to >= max ? null : moved);
    setMoved(null);
  };
  return (
    <Slider.Root
      min={min}
      max={max}
      step={stepMs}
      minStepsBetweenThumbs={1}
      value={ENDS.map((end) => Math.min(max, Math.max(min, shown[end])))}
      onValueChange={([start = min, end = max]) => setMoved({ from: start, to: end })}
      onKeyUp={apply}
      onLostPointerCapture={apply}
      onBlur={apply}
      className="relative mx-1 flex h-8 w-56 touch-none select-none items-center max-sm:w-full"
    >
      <Slider.Track className="relative h-1 grow rounded-full bg-line">
        <Slider.Range className={`absolute h-full ${moved || span ? "bg-accent" : "bg-line-strong"}`} />
      </Slider.Track>
      {ENDS.map((end) => (
        <Slider.Thumb
          key={end}
          aria-label={t(end)}
          aria-valuetext={format.time(shown[end])}
          className="group relative block size-4 cursor-ew-resize rounded-full border border-muted bg-surface shadow-xs before:absolute before:-inset-2"
        >
          <span
            className={`pointer-events-none absolute top-6 z-10 hidden whitespace-nowrap rounded-md border bg-surface px-2 py-1 text-xs tabular-nums shadow-md group-focus-visible:block group-active:block ${shown[end] > (min + max) / 2 ? "right-0" : "left-0"}`}
          >
            {format.time(shown[end])}
          </span>
        </Slider.Thumb>
      ))}
    </Slider.Root>
  );
}
