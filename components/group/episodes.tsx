import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Episode } from "@/contract/look/episodes.ts";
import { chartsAround } from "../charts/ranges.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { releaseValues } from "../releases/release-values.tsx";
import { useCauseTitle } from "../text/cause-title.ts";
import { useFormat } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { Link } from "../ui/link.tsx";
import { Pager, usePaging } from "../ui/pager.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";

const PAGE_SIZE = 10;

function EpisodeItem({ episode, named }: { episode: Episode; named: boolean }): ReactNode {
  const titleOf = useCauseTitle();
  const t = useTranslations("group.episodes");
  const overview = useTranslations("overview");
  const format = useFormat();
  const { topic, group, startedAt, endedAt, recoveredAt, failureRateBefore, release, fixedBy, version, dead } = episode;
  const span = endedAt ? { from: Date.parse(startedAt), to: Date.parse(endedAt) } : {};
  const state = recoveredAt ? "recovered" : endedAt ? "ended" : "open";
  return (
    <li className="wrap-anywhere flex flex-col gap-1 px-4 py-3">
      <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <Link
          href={links.group(topic, group, { ...chartsAround(startedAt, endedAt), ...span })}
          className="link font-medium"
        >
          {named && `${group} · `}
          <Time at={startedAt} />
        </Link>
        <Badge tone={({ recovered: "good", ended: "neutral", open: "bad" } as const)[state]}>
          {t(state, {
            time: format.duration(Math.max(Date.parse(endedAt ?? startedAt) - Date.parse(startedAt), 1000)),
          })}
        </Badge>
        <span>
          {t("rate", { rate: format.percent(episode.failureRate), peak: format.percent(episode.peak.failureRate) })}
          {failureRateBefore !== null && overview("was", { rate: format.percent(failureRateBefore) })}
        </span>
      </p>
      {episode.causes.slice(0, 3).map(({ fingerprint, forwarded, title, failures }) => (
        <p key={fingerprint} className="line-clamp-2 text-xs leading-5">
          <span className="text-muted tabular-nums">{format.count(failures)} × </span>
          <Link href={links.cause({ topic, group }, { fingerprint, forwarded })} className="quiet-link font-mono">
            {titleOf(title)}
          </Link>
        </p>
      ))}
      <p className="dotted text-muted text-xs empty:hidden">
        {release && <span>{t.rich("began", releaseValues(release))}</span>}
        {version && <span>{overview("onVersion", { version })}</span>}
        {fixedBy && <span>{t.rich("fixedBy", releaseValues(fixedBy))}</span>}
        {dead > 0 && <span>{t("died", { count: dead })}</span>}
      </p>
    </li>
  );
}

/** The times in which a group, or any group of a topic, failed more than usual. Without any it shows nothing. */
export function Episodes({ topic, group }: { topic: string; group?: string }): ReactNode {
  const t = useTranslations("group.episodes");
  const paging = usePaging();
  const query = { topic, group, limit: PAGE_SIZE, cursor: paging.cursor };
  const { data } = useRead("listEpisodes", { query }, { refreshMs: 5000, keepPrevious: true });
  if (!data || (data.episodes.length === 0 && !paging.cursor)) return null;
  return (
    <Panel title={t("title")} description={t("hint")}>
      <ul className="divide-y">
        {data.episodes.map((episode) => (
          <EpisodeItem key={episode.id} episode={episode} named={!group} />
        ))}
      </ul>
      <Pager paging={paging} nextCursor={data.nextCursor} />
    </Panel>
  );
}
