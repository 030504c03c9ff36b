import { parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Panel } from "../ui/panel.tsx";
import { ActionsTh, Table, Th } from "../ui/table.tsx";
import { ScheduleRow } from "./schedule-row.tsx";

const PAGE = 10;

/** Nothing, for a topic without schedules. */
export function SchedulesPanel({ topic }: { topic: string }): ReactNode {
  const t = useTranslations("schedules");
  const can = useCan();
  const [cursor, setCursor] = useQueryState("schedules", parseAsString);
  const query = { limit: PAGE, cursor: cursor ?? undefined };
  const { data } = useRead("listSchedules", { params: { topic }, query }, { keepPrevious: true });
  if (!data || (data.schedules.length === 0 && !cursor)) return null;
  const { schedules, nextCursor } = data;
  const mayChange = can("publish", topic) || can("operate", topic);
  const head = (
    <>
      <Th>{t("name")}</Th>
      <Th>{t("when")}</Th>
      <Th>{t("next")}</Th>
      <Th>{t("lastRuns")}</Th>
      {mayChange && <ActionsTh />}
    </>
  );
  const paging = (cursor || nextCursor) && (
    <>
      <Button size="sm" disabled={!cursor} onClick={() => setCursor(null)}>
        {t("first")}
      </Button>
      <Button size="sm" disabled={!nextCursor} onClick={() => setCursor(nextCursor)}>
        {t("more")}
      </Button>
    </>
  );
  return (
    <Panel title={t("title")} description={t("hint")} actions={paging}>
      {schedules.map(
        ({ name, error }) =>
          error && (
            <Notice key={name} tone="warn" className="m-3">
              {t("refused", { name, error })}
            </Notice>
          ),
      )}
      <Table label={t("title")} head={head}>
        {schedules.map((schedule) => (
          <ScheduleRow key={schedule.name} schedule={schedule} mayChange={mayChange} />
        ))}
      </Table>
    </Panel>
  );
}
