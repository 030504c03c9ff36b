import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { RANGES_MS } from "../charts/ranges.ts";
import { Sparkline } from "../charts/sparkline.tsx";
import type { TimeRange } from "../charts/use-time-range.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Count } from "../ui/count.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Link } from "../ui/link.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Panel } from "../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

/** What failed in the selected span, or else in the whole range. */
export function Failures({ topic, group, time }: { topic: string; group?: string; time: TimeRange }): ReactNode {
  const t = useTranslations();
  const format = useFormat();
  const { span } = time;
  const query = useRead("listErrors", { query: { topic, group, ...(span ?? time.shown) } });
  // A message that failed in the span may have been tried again after it, so the last attempt has no upper bound.
  const inSpan = span && { lastAttemptFrom: new Date(span.from).toISOString(), to: new Date(span.to).toISOString() };
  const description = span
    ? t.rich("group.failuresInSpan", { from: () => <Time at={span.from} />, to: () => <Time at={span.to} /> })
    : t("group.failuresInRange", { range: format.duration(RANGES_MS[time.range]) });
  const head = (
    <>
      <Th>{t("group.cause")}</Th>
      <Th numeric>{t("group.failureCount")}</Th>
      <Th numeric>{t("overview.columns.dead")}</Th>
      <Th>{t("group.trend")}</Th>
      <Th>{t("group.firstSeen")}</Th>
      <Th>{t("group.lastSeen")}</Th>
    </>
  );
  return (
    <Panel title={t("group.failures")} actions={<span className="text-muted text-xs">{description}</span>}>
      <Loaded query={query}>
        {({ errors }) => {
          const failed = errors.filter(({ failures }) => failures > 0).sort((a, b) => b.failures - a.failures);
          if (failed.length === 0) return <EmptyState icon={CircleCheck} title={t("group.noFailures")} />;
          return (
            <Table label={t("group.failures")} head={head}>
              {failed.map((cause) => (
                <Row key={cause.fingerprint}>
                  <Td grow>
                    <Link
                      href={links.messages({ topic, group, error: cause.fingerprint, ...inSpan })}
                      title={cause.title}
                      className="quiet-link font-mono text-xs"
                    >
                      {cause.title || t("deadLetters.noText")}
                    </Link>
                  </Td>
                  <Td numeric>
                    <Count value={cause.failures} />
                  </Td>
                  <Td numeric>
                    <Count value={cause.dead} tone="bad" href={links.deadLetters({ topic, group })} />
                  </Td>
                  <Td>
                    <Sparkline label={t("group.trend")} values={cause.trend} failed={cause.trend} />
                  </Td>
                  <AgoTd at={cause.firstSeenAt} />
                  <AgoTd at={cause.lastSeenAt} />
                </Row>
              ))}
            </Table>
          );
        }}
      </Loaded>
    </Panel>
  );
}
