import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { FigureRow } from "@/contract/look/figures.ts";
import { Sparkline } from "../charts/sparkline.tsx";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Count, failureTone, Nothing, Share } from "../ui/count.tsx";
import { Td } from "../ui/table.tsx";

/** A row's figures, in the order of `FIGURE_COLUMNS`, and then its trend. */
export function FigureCells({ row: { topic, group, figures } }: { row: FigureRow }): ReactNode {
  const t = useTranslations("overview");
  const format = useFormat();
  const { succeeded, failed, lastElapsed } = figures.sparkline;
  const rate = (value: number): ReactNode => (value === 0 ? <Count value={0} /> : format.compact(value));
  return (
    <>
      <Td numeric>
        <Count value={figures.backlog} />
      </Td>
      <Td numeric>{figures.oldestPendingMs > 0 ? format.duration(figures.oldestPendingMs) : <Nothing />}</Td>
      <Td numeric>{rate(figures.inPerSecond)}</Td>
      <Td numeric>{rate(figures.outPerSecond)}</Td>
      <Td numeric>
        <Share value={figures.failureRate} of={figures.attempts} tone={failureTone(figures.failureRate)} />
      </Td>
      <Td numeric>
        <Share value={figures.retryRate} of={figures.attempts} />
      </Td>
      <Td numeric>
        <Count value={figures.counts.dead} tone="bad" href={links.deadLetters({ topic, group })} />
      </Td>
      <Td numeric>
        <Count value={figures.consumers} />
      </Td>
      <Td>
        <Sparkline
          label={t("trendOf", { name: group ?? topic })}
          values={succeeded.map((count, minute) => count + (failed[minute] ?? 0))}
          failed={failed}
          lastElapsed={lastElapsed}
        />
      </Td>
    </>
  );
}
