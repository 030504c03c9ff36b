import { ChevronDown, Ellipsis, MessageSquareText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { ErrorGroup } from "@/contract/look/errors.ts";
import type { Action } from "@/contract/states.ts";
import { CauseDetails, DetailsToggle } from "../causes/cause-details.tsx";
import { CauseTraits } from "../causes/cause-traits.tsx";
import { Sparkline } from "../charts/sparkline.tsx";
import { useCan } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { ACTION_ICONS } from "../operations/actions.ts";
import type { Proposal } from "../operations/operation-dialog.tsx";
import { useCauseTitle } from "../text/cause-title.ts";
import { useFormat } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/error-text.tsx";
import { Link } from "../ui/link.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Time } from "../ui/time.tsx";
import { STATUS_TONES } from "./note-dialog.tsx";

const GROUPS_NAMED = 3;

interface CauseRowProps {
  cause: ErrorGroup;
  /** The group that the page is narrowed to. */
  group?: string;
  /** Whether to look for what its messages share without being asked. */
  withTraits: boolean;
  onPropose(proposal: Proposal): void;
  onNote(): void;
}

export function CauseRow({ cause, group, withTraits, onPropose, onNote }: CauseRowProps): ReactNode {
  const t = useTranslations();
  const format = useFormat();
  const { topic, fingerprint, status, note } = cause;
  const mayOperate = useCan()("operate", topic);
  const [open, setOpen] = useState(false);
  const filter = { topic, group, state: "dead", error: fingerprint } as const;
  const title = useCauseTitle()(cause.title);
  const groups = cause.groups.filter(({ dead }) => dead > 0);
  const propose = (action: Action): void => onPropose({ action, filter, subject: <ErrorText text={title} /> });
  const badge = (
    <Badge tone={STATUS_TONES[status]}>
      {t(`deadLetters.statuses.${status}`)}
      {mayOperate && <ChevronDown className="size-3" />}
    </Badge>
  );
  return (
    <li className="flex flex-wrap items-center gap-x-6 gap-y-2 px-4 py-3">
      <div className="wrap-anywhere flex min-w-0 flex-1 basis-96 flex-col gap-1">
        <Link
          href={links.messages(filter)}
          title={title}
          className="quiet-link line-clamp-2 font-medium font-mono leading-6"
        >
          {title}
        </Link>
        <p className="dotted text-muted text-xs leading-5">
          {groups.slice(0, GROUPS_NAMED).map((each) => (
            <span key={each.group}>
              <Link href={links.deadLetters({ topic, group: each.group })} className="link">
                {topic} / {each.group}
              </Link>
              {groups.length > 1 && ` (${format.count(each.dead)})`}
            </span>
          ))}
          {groups.length > GROUPS_NAMED && (
            <span>{t("deadLetters.moreGroups", { count: groups.length - GROUPS_NAMED })}</span>
          )}
          <span>
            {t("group.firstSeen")} <Time at={cause.firstSeenAt} relative />
          </span>
          <span>
            {t("group.lastSeen")} <Time at={cause.lastSeenAt} relative />
          </span>
          <span>
            <DetailsToggle open={open} onChange={setOpen} />
          </span>
        </p>
        {withTraits && !open && <CauseTraits topic={topic} group={group} fingerprint={fingerprint} />}
        {note && (
          <p className="flex gap-1.5 text-xs leading-5">
            <MessageSquareText className="mt-0.75 size-3.5 shrink-0 text-muted" />
            <span className="whitespace-pre-wrap">
              {note}{" "}
              <span className="text-muted">
                – {cause.notedBy}, <Time at={cause.notedAt} relative />
              </span>
            </span>
          </p>
        )}
      </div>
      <div className="flex items-center gap-x-5 max-sm:w-full max-sm:justify-between max-sm:gap-x-2">
        <span className="max-sm:hidden" title={t("deadLetters.trendOf")}>
          <Sparkline
            label={t("deadLetters.trendOf")}
            values={cause.trend}
            failed={cause.trend}
            lastElapsed={cause.trendLastElapsed}
          />
        </span>
        <Link
          href={links.messages(filter)}
          className="quiet-link min-w-24 font-semibold text-base tabular-nums sm:text-right"
        >
          {format.count(cause.dead)} <span className="font-normal text-muted text-xs">{t("deadLetters.dead")}</span>
        </Link>
        <span className="w-26">
          {mayOperate ? (
            <button type="button" title={t("deadLetters.editNote")} onClick={onNote} className="h-7 rounded">
              {badge}
            </button>
          ) : (
            badge
          )}
        </span>
        {mayOperate && (
          <span className="flex gap-1">
            <Button size="sm" icon={ACTION_ICONS.redrive} onClick={() => propose("redrive")}>
              {t("common.verbs.redrive")}
            </Button>
            <Menu trigger={<Button variant="ghost" size="sm" icon={Ellipsis} aria-label={t("common.more")} />}>
              <MenuItem icon={MessageSquareText} onSelect={onNote}>
                {t("deadLetters.editNote")}
              </MenuItem>
              <MenuItem icon={ACTION_ICONS.archive} onSelect={() => propose("archive")}>
                {t("common.verbs.archive")}
              </MenuItem>
              <MenuItem icon={ACTION_ICONS.delete} danger onSelect={() => propose("delete")}>
                {t("common.verbs.delete")}
              </MenuItem>
            </Menu>
          </span>
        )}
      </div>
      {open && (
        <CauseDetails topic={topic} group={group} fingerprint={fingerprint} state="dead" onPropose={onPropose} />
      )}
    </li>
  );
}
