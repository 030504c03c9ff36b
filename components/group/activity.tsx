import { memo, type ReactNode } from "react";
import { SeriesCharts } from "../charts/series-charts.tsx";
import { useTimeRange } from "../charts/use-time-range.ts";
import { useRead } from "../data/use-read.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Failures } from "./failures.tsx";
import { RangePicker } from "./range-picker.tsx";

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
  return (
    <>
      <RangePicker time={time} series={query.data} />
      <Loaded query={query}>{(series) => <SeriesCharts series={series} time={time} />}</Loaded>
      <Failures topic={topic} group={group} time={time} />
    </>
  );
});
