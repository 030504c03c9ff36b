import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { DeadLetterQueue } from "@/contract/amqp.ts";
import type { Figures } from "@/contract/look/figures.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Stat } from "../ui/stat.tsx";

const QUEUES_COUNTED = 5;
const QUEUES_REFRESH_MS = 10_000;

/** A queue is listed only if it holds one, even when its sample shows none. */
function deadLettersIn({ sources }: DeadLetterQueue): number {
  return sources.reduce((sum, { dead }) => sum + dead, 0) || 1;
}

/** The dead deliveries. Copies in dead-letter queues count as backlog, so a note tells of those. */
export function DeadTotal({ figures }: { figures: Figures }): ReactNode {
  const t = useTranslations("overview");
  const format = useFormat();
  const enabled = figures.backlog > 0;
  const { data } = useRead(
    "listDeadLetterQueues",
    { query: { limit: QUEUES_COUNTED } },
    { enabled, refreshMs: QUEUES_REFRESH_MS },
  );
  const queues = (enabled && data?.queues) || [];
  const isPartial = data?.more || queues.some(({ counted, waiting }) => counted < waiting);
  const count = format.count(queues.reduce((sum, queue) => sum + deadLettersIn(queue), 0));
  const { dead } = figures.counts;
  return (
    <Stat
      label={t("columns.dead")}
      note={queues.length > 0 && t(isPartial ? "atLeastInQueues" : "inQueues", { count })}
      tone={dead > 0 ? "bad" : undefined}
      href={links.deadLetters()}
    >
      {format.count(dead)}
    </Stat>
  );
}
