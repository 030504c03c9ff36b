import { CircleCheck, CircleX, RotateCw, Send } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Notice } from "@/contract/alerts.ts";
import { useRead } from "../../data/use-read.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { EmptyState } from "../../ui/empty-state.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { LongName } from "../../ui/long-name.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Panel } from "../../ui/panel.tsx";
import { Segmented } from "../../ui/segmented.tsx";
import { ActionsTh, AgoTd, Row, Table, Td, Th } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { IncidentBadge, IncidentLink } from "./incidents.tsx";

const CHOICES = ["all", "waiting", "failed"] as const;
const LOOKS = {
  waiting: { tone: "warn", icon: RotateCw },
  sent: { tone: "good", icon: CircleCheck },
  failed: { tone: "bad", icon: CircleX },
} as const;

function NoticeRow({ notice }: { notice: Notice }): ReactNode {
  const t = useTranslations("admin");
  const resend = useWrite("resendNotice");
  const { id, incident, state, error } = notice;
  return (
    <Row>
      <Td className="text-muted">
        <Time at={notice.createdAt} />
      </Td>
      <Td className="font-medium">{notice.channel}</Td>
      <Td>
        <div className="flex items-center gap-1">
          <IncidentBadge incident={incident} /> {t(`kinds.${incident.kind}`)} ·
          <LongName className="max-w-64">
            <IncidentLink incident={incident} />
          </LongName>
        </div>
      </Td>
      <Td className="wrap-anywhere w-full min-w-40 whitespace-normal py-1.5">
        <Badge {...LOOKS[state]}>{t(`notices.states.${state}`)}</Badge>{" "}
        <span className="text-muted text-xs">{error}</span>
      </Td>
      <Td numeric>{notice.attempts}</Td>
      <AgoTd at={notice.nextAttemptAt} />
      <Td>
        {state !== "sent" && error && !notice.outdated && (
          <Button size="sm" busy={resend.isPending} onClick={() => resend.mutate({ params: { id } })}>
            {t("notices.resend")}
          </Button>
        )}
      </Td>
    </Row>
  );
}

export function Notices(): ReactNode {
  const t = useTranslations("admin.notices");
  const common = useTranslations("common");
  const paging = usePaging();
  const [shown, setShown] = useQueryState("notices", parseAsStringLiteral(CHOICES).withDefault("all"));
  const query = { cursor: paging.cursor, state: shown === "all" ? undefined : shown };
  const list = useRead("listNotices", { query }, { keepPrevious: true });
  const filter = (
    <Segmented
      label={common("state")}
      value={shown}
      options={CHOICES.map((value) => ({ value, label: value === "all" ? common("all") : t(`states.${value}`) }))}
      onChange={(value) => {
        paging.go([]);
        setShown(value);
      }}
    />
  );
  const head = (
    <>
      <Th>{t("made")}</Th>
      <Th>{t("channel")}</Th>
      <Th>{t("about")}</Th>
      <Th>{t("result")}</Th>
      <Th numeric>{t("attempts")}</Th>
      <Th>{t("next")}</Th>
      <ActionsTh />
    </>
  );
  return (
    <Panel title={t("title")} description={t("description")} actions={filter}>
      <Loaded query={list}>
        {({ notices, nextCursor }) => (
          <>
            {notices.length === 0 ? (
              <EmptyState icon={Send} title={t("empty")} hint={t("emptyHint")} />
            ) : (
              <Table label={t("title")} head={head}>
                {notices.map((notice) => (
                  <NoticeRow key={notice.id} notice={notice} />
                ))}
              </Table>
            )}
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
