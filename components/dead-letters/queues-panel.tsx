import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { DeadLetterQueue } from "@/contract/amqp.ts";
import { ORIGIN_HEADERS } from "@/contract/links.ts";
import { DEAD_REASONS } from "@/contract/states.ts";
import { useCan } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { ACTION_ICONS } from "../operations/actions.ts";
import type { Proposal } from "../operations/operation-dialog.tsx";
import { useFormat } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";

const SOURCES_NAMED = 10;

interface QueuesProps {
  /** The group that the page is narrowed to. */
  group?: string;
  onPropose(proposal: Proposal): void;
}

function QueueRow({ held, group, onPropose }: QueuesProps & { held: DeadLetterQueue }): ReactNode {
  const t = useTranslations();
  const format = useFormat();
  const { topic, queue, state, waiting, counted, consumers } = held;
  const mayOperate = useCan()("operate", topic);
  const isWhole = group === undefined || group === queue;
  const sources = held.sources.filter((source) => isWhole || source.queue === group);
  const all = { topic, group: queue, state };
  const isSample = counted < waiting;
  const canReturn = ({ dead, stranded }: (typeof sources)[number]): boolean => isSample || stranded < dead;
  return (
    <li className="flex flex-col gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-5 gap-y-2">
        <div className="wrap-anywhere flex min-w-0 flex-1 basis-64 flex-wrap items-center gap-2">
          <Link href={links.messages(all)} className="quiet-link font-medium">
            {topic} / {queue}
          </Link>
          {consumers > 0 && <Badge tone="accent">{t("deadLetters.queues.consumed")}</Badge>}
          {state === "retrying" && <Badge>{t("deadLetters.queues.givenBack")}</Badge>}
        </div>
        <Link href={links.messages(all)} className="quiet-link font-semibold text-base tabular-nums">
          {format.count(waiting)}{" "}
          <span className="font-normal text-muted text-xs">{t("deadLetters.queues.waiting")}</span>
        </Link>
        {mayOperate && isWhole && (isSample || sources.some(canReturn)) && (
          <Button size="sm" icon={ACTION_ICONS.redrive} onClick={() => onPropose({ action: "redrive", filter: all })}>
            {t("deadLetters.queues.redrive")}
          </Button>
        )}
      </div>
      <ul className="flex flex-col gap-1 border-l pl-3">
        {sources.slice(0, SOURCES_NAMED).map((source) => {
          const filter = { ...all, field: `headers.${ORIGIN_HEADERS.group}`, equals: source.queue };
          const title = t("deadLetters.queues.diedIn", { queue: source.queue });
          return (
            <li key={source.queue} className="flex flex-wrap items-center gap-x-5 gap-y-1">
              <p className="dotted wrap-anywhere min-w-0 flex-1 basis-64 text-muted text-xs leading-6">
                <span>
                  <Link href={links.messages(filter)} className="link">
                    {title}
                  </Link>
                </span>
                {DEAD_REASONS.filter((reason) => source.reasons[reason]).map((reason) => (
                  <span key={reason}>
                    {t(`common.deadReasons.${reason}`)} ({format.count(source.reasons[reason] ?? 0)})
                  </span>
                ))}
                <span>
                  {t("group.lastSeen")} <Time at={source.lastAt} relative />
                </span>
                {source.stranded > 0 && (
                  <span className="text-warn">{t("deadLetters.queues.stranded", { stranded: source.stranded })}</span>
                )}
              </p>
              {mayOperate && canReturn(source) && (!isWhole || isSample || sources.length > 1) && (
                <Button
                  size="sm"
                  variant="ghost"
                  icon={ACTION_ICONS.redrive}
                  onClick={() => onPropose({ action: "redrive", filter, subject: <p>{title}</p> })}
                >
                  {t("deadLetters.texts.redrive")}
                </Button>
              )}
            </li>
          );
        })}
        {sources.length > SOURCES_NAMED && (
          <li className="text-muted text-xs">
            {t("deadLetters.moreGroups", { count: sources.length - SOURCES_NAMED })}
          </li>
        )}
        {isSample && <li className="text-muted text-xs">{t("deadLetters.queues.sample", { counted })}</li>}
      </ul>
    </li>
  );
}

/** The dead letters that dead-letter exchanges have forwarded, by the queue that they wait in. */
export function QueuesPanel({ queues, ...rest }: QueuesProps & { queues: DeadLetterQueue[] }): ReactNode {
  const t = useTranslations("deadLetters.queues");
  return (
    <Panel title={t("title")} description={t("description")}>
      <ul className="divide-y">
        {queues.map((held) => (
          <QueueRow key={`${held.topic} ${held.state} ${held.queue}`} held={held} {...rest} />
        ))}
      </ul>
    </Panel>
  );
}
