import { CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { LIMITS, MINUTE_MS } from "@/contract/limits.ts";
import { isoTime } from "@/contract/values.ts";
import { RANGES_MS } from "../charts/ranges.ts";
import { Sparkline } from "../charts/sparkline.tsx";
import type { TimeRange } from "../charts/use-time-range.ts";
import { brokerNow } from "../data/broker-clock.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { useCauseTitle } from "../text/cause-title.ts";
import { useFormat } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { Count, Nothing } from "../ui/count.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Link } from "../ui/link.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Panel } from "../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

/** What failed in the selected span, or else in the whole range. Every figure is of that time. */
export function Failures({ topic, group, time }: { topic: string; group?: string; time: TimeRange }): ReactNode {
  const titleOf = useCauseTitle();
  const t = useTranslations();
  const format = useFormat();
  const { span } = time;
  const [limit, setLimit] = useState<number>(LIMITS.defaultPage);
  const query = useRead("listErrors", {
    query: { topic, group, ...(span ?? time.shown), sort: "failures", withDeaths: true, limit },
  });
  // A message that failed in the span may have been tried again after it, so the last attempt has no upper bound.
  const inSpan = span && { lastAttemptFrom: isoTime(span.from), to: isoTime(span.to) };
  const fixed = span ?? ("from" in time.shown ? time.shown : null);
  // A delivery that died of an attempt did so at its last one.
  const diedThen = fixed
    ? { lastAttemptFrom: isoTime(fixed.from), lastAttemptTo: isoTime(fixed.to) }
    : { lastAttemptFrom: isoTime(Math.floor((brokerNow() - RANGES_MS[time.range]) / MINUTE_MS) * MINUTE_MS) };
  const description = fixed
    ? t.rich("group.failuresInSpan", { from: () => <Time at={fixed.from} />, to: () => <Time at={fixed.to} /> })
    : t("group.failuresInRange", { range: format.duration(RANGES_MS[time.range]) });
  const head = (
    <>
      <Th>{t("group.cause")}</Th>
      <Th numeric>{t("group.failureCount")}</Th>
      <Th numeric title={t("deadLetters.diedInRange")}>
        {t("overview.columns.dead")}
      </Th>
      <Th>{t("group.trend")}</Th>
      <Th>{t("group.firstSeen")}</Th>
      <Th>{t("group.lastSeen")}</Th>
    </>
  );
  return (
    <Panel title={t("group.failures")} actions={<span className="text-muted text-xs">{description}</span>}>
      <Loaded query={query}>
        {({ errors, total }) => {
          if (errors.length === 0) return <EmptyState icon={CircleCheck} title={t("group.noFailures")} />;
          return (
            <>
              <Table label={t("group.failures")} head={head}>
                {errors.map((cause) => (
                  <Row key={cause.fingerprint}>
                    <Td grow>
                      <Link
                        href={links.cause({ topic, group, ...(cause.failures > 0 && inSpan) }, cause)}
                        title={titleOf(cause.title)}
                        className="quiet-link font-mono text-xs"
                      >
                        {titleOf(cause.title)}
                      </Link>
                    </Td>
                    <Td numeric>
                      <Count value={cause.failures} />
                    </Td>
                    <Td numeric>
                      {cause.inRange?.died == null ? (
                        <Nothing />
                      ) : (
                        <Count
                          value={cause.inRange.died}
                          tone="bad"
                          href={links.cause(
                            { topic, group, state: "dead", ...(cause.failures > 0 && diedThen) },
                            cause,
                          )}
                        />
                      )}
                    </Td>
                    <Td>
                      <Sparkline
                        label={t("group.trend")}
                        values={cause.trend}
                        failed={cause.trend}
                        lastElapsed={cause.trendLastElapsed}
                      />
                    </Td>
                    <AgoTd at={cause.inRange?.firstSeenAt} />
                    <AgoTd at={cause.inRange?.lastSeenAt} />
                  </Row>
                ))}
              </Table>
              {total > errors.length && (
                <div className="flex flex-wrap items-center justify-between gap-2 border-t px-4 py-2 text-muted text-xs">
                  {t("deadLetters.mostFailures", { count: errors.length, total })}
                  {limit < LIMITS.maxPage && (
                    <Button size="sm" onClick={() => setLimit(Math.min(LIMITS.maxPage, limit * 4))}>
                      {t("common.loadMore")}
                    </Button>
                  )}
                </div>
              )}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
