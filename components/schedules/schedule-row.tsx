import clsx from "clsx";
import { CircleOff, Pause, Play, Trash2, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useLocale, useTranslations } from "use-intl";
import type { Schedule, ScheduleRun } from "@/contract/schedules.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Badge, PausedBadge, STATE_LOOKS } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { ConfirmButton } from "../ui/confirm-button.tsx";
import { Link } from "../ui/link.tsx";
import { Row, Td } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { TONE_TEXT } from "../ui/tone.ts";
import { cronInWords } from "./cron-words.ts";

/** The newest run says its outcome in words. The others are icons with a title. */
function RunLink({
  run: { at, messageId, by, outcome },
  isNewest,
}: {
  run: ScheduleRun;
  isNewest: boolean;
}): ReactNode {
  const t = useTranslations();
  const time = useFormat().time(at);
  const looks = outcome === "no_delivery" ? ({ tone: "neutral", icon: CircleOff } as const) : STATE_LOOKS[outcome];
  const words = outcome === "no_delivery" ? t("schedules.noDelivery") : t(`common.states.${outcome}`);
  const label = by
    ? t("schedules.runByHand", { outcome: words, time, by })
    : t("schedules.run", { outcome: words, time });
  return (
    <Link
      href={links.message(messageId)}
      title={label}
      aria-label={label}
      className="inline-flex h-6 min-w-6 items-center justify-center rounded"
    >
      {isNewest ? (
        <Badge {...looks}>{words}</Badge>
      ) : (
        <looks.icon className={clsx("size-3.5", TONE_TEXT[looks.tone])} />
      )}
    </Link>
  );
}

function Actions({ schedule: { topic, name, paused } }: { schedule: Schedule }): ReactNode {
  const t = useTranslations("schedules");
  const params = { topic, name };
  const run = useWrite("runSchedule", { onSuccess: ({ id }) => toast.success(t("ran", { id })) });
  const put = useWrite("putSchedule");
  const remove = useWrite("deleteSchedule", { inlineError: true });
  const confirm = {
    title: t("deleteTitle", { name }),
    description: t("deleteHint"),
    label: t("deleteLabel"),
    run: () => remove.mutateAsync({ params }),
  };
  return (
    <span className="flex justify-end gap-1">
      <Button size="sm" icon={Zap} busy={run.isPending} onClick={() => run.mutate({ params })}>
        {t("runNow")}
      </Button>
      <Button
        size="sm"
        variant="ghost"
        icon={paused ? Play : Pause}
        aria-label={t(paused ? "resume" : "pause", { name })}
        busy={put.isPending}
        onClick={() => put.mutate({ params, body: { paused: !paused } })}
      />
      <ConfirmButton size="sm" variant="ghost" icon={Trash2} aria-label={t("delete", { name })} confirm={confirm} />
    </span>
  );
}

export function ScheduleRow({ schedule, mayChange }: { schedule: Schedule; mayChange: boolean }): ReactNode {
  const t = useTranslations("schedules");
  const { name, cron, timeZone, nextAt, paused, error, runs } = schedule;
  return (
    <Row>
      <Td className="font-medium">
        <div className="wrap-anywhere w-max max-w-32 sm:max-w-56 whitespace-normal py-2">{name}</div>
      </Td>
      <Td className="w-full min-w-56 whitespace-normal py-2">
        <div>{cronInWords(cron, useLocale())}</div>
        <div className="text-muted text-xs">
          <Code>{cron}</Code> {timeZone}
        </div>
      </Td>
      <Td>
        {paused ? (
          <PausedBadge />
        ) : (
          <>
            <div>{error ? <Badge tone="warn">{t("overdue")}</Badge> : <Time at={nextAt} relative />}</div>
            <div className="text-muted text-xs">
              <Time at={nextAt} />
            </div>
          </>
        )}
      </Td>
      <Td>
        <span className="flex items-center">
          {runs.length === 0 && <span className="text-muted">{t("noRuns")}</span>}
          {runs.map((run, index) => (
            <RunLink key={run.messageId} run={run} isNewest={index === 0} />
          ))}
        </span>
      </Td>
      {mayChange && (
        <Td>
          <Actions schedule={schedule} />
        </Td>
      )}
    </Row>
  );
}
