import { type ComponentProps, type PointerEvent, useState } from "react";
import type { Span } from "./use-time-range.ts";

/** The times of a chart's first and last points, and how far in from the element's edges those are drawn. */
interface Plot {
  from: number;
  to: number;
  stepMs: number;
  leftPx: number;
  rightPx: number;
}

interface DragSpan {
  /** From the first to the last point that the drag covers so far. */
  dragged: Span | null;
  handlers: ComponentProps<"div">;
}

/**
 * Selects a span with the mouse or a pen, and a click clears it. A finger scrolls. It reads the pointer's own position,
 * since the point that Recharts calls active lags behind a quick drag.
 */
export function useDragSpan(plot: Plot, onSelect: (span: Span | null) => void): DragSpan {
  const { from, to, stepMs, leftPx, rightPx } = plot;
  const [drag, setDrag] = useState<{ start: number; end: number } | null>(null);
  const timeAt = ({ clientX, currentTarget }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const share = Math.min(1, Math.max(0, (clientX - left - leftPx) / (width - leftPx - rightPx)));
    return from + Math.round((share * (to - from)) / stepMs) * stepMs;
  };
  const between = (start: number, end: number): Span => ({ from: Math.min(start, end), to: Math.max(start, end) });
  const finish = (event: PointerEvent): void => {
    if (!drag) return;
    const span = between(drag.start, timeAt(event));
    onSelect(span.from === span.to ? null : { from: span.from, to: span.to + stepMs });
    setDrag(null);
  };
  return {
    dragged: drag && between(drag.start, drag.end),
    handlers: {
      onPointerDown(event: PointerEvent): void {
        if (event.button !== 0 || event.pointerType === "touch") return;
        const start = timeAt(event);
        setDrag({ start, end: start });
      },
      onPointerMove(event: PointerEvent): void {
        if (!drag) return;
        const end = timeAt(event);
        if (end !== drag.end) setDrag({ start: drag.start, end });
      },
      onPointerUp: finish,
      onPointerLeave: finish,
    },
  };
}
