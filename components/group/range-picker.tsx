import { X, ZoomIn } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Series } from "@/contract/look/figures.ts";
import { RANGE_NAMES, RANGES_MS } from "../charts/ranges.ts";
import { SpanSlider } from "../charts/span-slider.tsx";
import type { TimeRange } from "../charts/use-time-range.ts";
import { useFormat } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { Segmented } from "../ui/segmented.tsx";

/** Given the series that charts show, it also selects a span of them. */
export function RangePicker({ time, series }: { time: TimeRange; series?: Series }): ReactNode {
  const t = useTranslations("group");
  const format = useFormat();
  const options = RANGE_NAMES.map((value) => ({ value, label: format.duration(RANGES_MS[value]) }));
  return (
    <div className="flex flex-wrap items-center gap-2">
      <Segmented
        label={t("range")}
        value={time.zoomed ? null : time.range}
        options={options}
        onChange={time.setRange}
      />
      {series && (
        <SpanSlider
          series={series}
          span={time.zoomed ? null : time.span}
          onSelect={(span) => time.select(span, series)}
        />
      )}
      {time.span && !time.zoomed && series && (
        <Button icon={ZoomIn} onClick={time.zoom}>
          {t("zoom")}
        </Button>
      )}
      {time.end !== null ? (
        <Button variant="ghost" icon={X} onClick={() => time.select(null)}>
          {t(time.span ? "clearSpan" : "backToNow")}
        </Button>
      ) : (
        series && <span className="ml-1 text-muted text-xs">{t("span.hint")}</span>
      )}
    </div>
  );
}
