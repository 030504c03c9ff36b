import clsx from "clsx";
import {
  Archive,
  ArchiveRestore,
  Ban,
  CalendarClock,
  CircleCheck,
  CircleDot,
  CircleX,
  Ellipsis,
  type LucideIcon,
  MailX,
  Redo2,
  Send,
  TimerOff,
  Undo2,
  Zap,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { TracedDelivery } from "@/contract/look/deliveries.ts";
import type { EventName } from "@/contract/states.ts";
import { useFormat } from "../text/format.ts";
import { ErrorText } from "../ui/error-text.tsx";
import { messageLink } from "../ui/message-link.tsx";
import { Time } from "../ui/time.tsx";
import { TONE_TEXT, type Tone } from "../ui/tone.ts";
import { type Entry, timelineEntries } from "./timeline-entries.ts";

const LOOKS: Record<EventName, [LucideIcon, Tone]> = {
  published: [Send, "neutral"],
  leased: [CircleDot, "accent"],
  failed: [CircleX, "bad"],
  lease_expired: [TimerOff, "warn"],
  released: [Undo2, "neutral"],
  succeeded: [CircleCheck, "good"],
  dead: [MailX, "bad"],
  retried: [Zap, "accent"],
  rescheduled: [CalendarClock, "accent"],
  redriven: [Redo2, "accent"],
  cancelled: [Ban, "neutral"],
  archived: [Archive, "neutral"],
  restored: [ArchiveRestore, "neutral"],
};

function Step({ look: [Icon, tone], children }: { look: [LucideIcon, Tone]; children: ReactNode }): ReactNode {
  return (
    <li className="relative flex gap-3 pb-3.5 before:absolute before:top-5.5 before:bottom-0.5 before:left-[7.5px] before:w-px before:bg-line-strong last:pb-0 last:before:hidden">
      <Icon className={clsx("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
      <div className="flex min-w-0 flex-1 flex-col gap-1.5">{children}</div>
    </li>
  );
}

function EntryStep({ entry }: { entry: Entry }): ReactNode {
  const t = useTranslations();
  const format = useFormat();
  const { event, consumer, version, durationMs, by, reason, copyId, error } = entry;
  return (
    <Step look={LOOKS[event]}>
      <div className="flex items-baseline justify-between gap-3">
        <p className="wrap-anywhere min-w-0">
          <span className="mr-1.5 font-medium">
            {t(`message.events.${event}`, { attempt: String(entry.attempt ?? 1) })}
          </span>{" "}
          <span className="dotted text-muted text-xs max-sm:block">
            {consumer && <span>{consumer}</span>}
            {version && <span>{t("message.version", { version })}</span>}
            {durationMs != null && <span>{t("message.took", { time: format.duration(durationMs) })}</span>}
            {reason && <span>{t(`common.deadReasons.${reason}`)}</span>}
            {by && <span>{t("message.by", { name: by })}</span>}
            {copyId && <span>{t.rich("message.forwardedAs", { id: copyId, link: messageLink(copyId) })}</span>}
          </span>
        </p>
        <span className="text-muted text-xs">
          <Time at={entry.at} milliseconds />
        </span>
      </div>
      {error && <ErrorText text={error} />}
    </Step>
  );
}

export function Timeline({ delivery }: { delivery: TracedDelivery }): ReactNode {
  const t = useTranslations("message");
  return (
    <ol aria-label={t("timeline", { group: delivery.group })}>
      {timelineEntries(delivery.history).map((entry, index) => (
        <Fragment key={index}>
          {entry.omittedBefore > 0 && (
            <Step look={[Ellipsis, "neutral"]}>
              <p className="text-muted">{t("omitted", { count: entry.omittedBefore })}</p>
            </Step>
          )}
          <EntryStep entry={entry} />
        </Fragment>
      ))}
    </ol>
  );
}
