import { memo, type ReactNode } from "react";
import { SeriesCharts } from "../charts/series-charts.tsx";
import { useTimeRange } from "../charts/use-time-range.ts";
import { useRead } from "../data/use-read.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Episodes } from "./episodes.tsx";
import { Failures } from "./failures.tsx";
import { FairKeys } from "./fair-keys.tsx";
import { RangePicker } from "./range-picker.tsx";

const MOST_SHADED = 100;

/** The charts and failures of a group, or of a topic for the sum. Memoised, or each refresh of the page redraws them. */
export const Activity = memo(function Activity({ topic, group }: { topic: string; group?: string }): ReactNode {
  const time = useTimeRange();
  const options = { keepPrevious: true, refreshMs: 5000 };
  const ofTopic = useRead("getTopicSeries", { params: { topic }, query: time.shown }, { ...options, enabled: !group });
  const ofGroup = useRead(
    "getGroupSeries",
    { params: { topic, group: group ?? "" }, query: time.shown },
    { ...options, enabled: !!group },
  );
  const query = group ? ofGroup : ofTopic;
  const shaded = useRead("listEpisodes", { query: { topic, group, ...time.shown, limit: MOST_SHADED } }, options);
  return (
    <>
      <RangePicker time={time} series={query.data} />
      <Loaded query={query}>
        {(series) => <SeriesCharts series={series} episodes={shaded.data?.episodes ?? []} time={time} />}
      </Loaded>
      <Failures topic={topic} group={group} time={time} />
      <Episodes topic={topic} group={group} />
      {group && <FairKeys topic={topic} group={group} />}
    </>
  );
});
