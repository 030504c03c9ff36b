import clsx from "clsx";
import { CircleAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Attention } from "@/contract/look/figures.ts";
import { CauseTraits } from "../causes/cause-traits.tsx";
import { rangeCovering } from "../charts/ranges.ts";
import { usePathParams } from "../data/use-path-params.ts";
import { links } from "../links.ts";
import { ReasonList } from "../releases/reason-list.tsx";
import { releaseValues } from "../releases/release-values.tsx";
import { useCauseTitle } from "../text/cause-title.ts";
import { useFormat } from "../text/format.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Time } from "../ui/time.tsx";

const groupPage = (item: Attention): string =>
  links.group(item.topic, item.group, { range: rangeCovering(item.since) });

function Sentence({ item }: { item: Attention }): ReactNode {
  const t = useTranslations("overview");
  const format = useFormat();
  const values = {
    group: item.group,
    name: (text: ReactNode) => (
      <Link href={groupPage(item)} className="link font-semibold">
        {text}
      </Link>
    ),
    b: (text: ReactNode) => <b className={clsx("font-semibold", item.severity === "critical" && "text-bad")}>{text}</b>,
  };
  switch (item.kind) {
    case "failing": {
      const { release, failureRateBefore } = item;
      const rate = format.percent(item.failureRate);
      if (item.episodeId === null) return t.rich("held", values);
      return (
        <>
          {release
            ? t.rich("failingSinceRelease", { ...values, rate, ...releaseValues(release) })
            : t.rich("failing", { ...values, rate, when: () => <Time at={item.since} /> })}
          {failureRateBefore !== null && t("was", { rate: format.percent(failureRateBefore) })}
        </>
      );
    }
    case "regressed":
      return t.rich(item.kind, { ...values, ...releaseValues(item.release) });
    case "dead_letters":
      return t.rich(item.kind, { ...values, count: item.dead });
    case "falling_behind":
      return t.rich(item.kind, { ...values, count: item.pending, wait: format.duration(item.oldestPendingMs) });
    default:
      return t.rich(item.kind, { ...values, count: item.pending });
  }
}

export function AttentionItem({ item, withTraits }: { item: Attention; withTraits: boolean }): ReactNode {
  const titleOf = useCauseTitle();
  const t = useTranslations("overview");
  const format = useFormat();
  const { topic, group } = item;
  const error = "error" in item ? item.error : null;
  const risenError = item.kind === "regressed" && item.reasons.find((reason) => reason.error)?.error;
  const dead = "dead" in item ? item.dead : 0;
  const onGroupPage = "group" in usePathParams();
  const Icon = item.severity === "critical" ? CircleAlert : TriangleAlert;
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-3">
      <div className="flex min-w-0 flex-1 basis-80 gap-3">
        <Icon
          role="img"
          aria-label={t(item.severity)}
          className={clsx("mt-0.5 size-4 shrink-0", item.severity === "critical" ? "text-bad" : "text-warn")}
        />
        <div className="wrap-anywhere flex min-w-0 flex-col gap-1">
          <p className="text-[14px]">
            <Sentence item={item} />
          </p>
          {item.kind === "regressed" && <ReasonList reasons={item.reasons} />}
          {error?.title && (
            <Link
              href={links.cause({ topic, group }, error)}
              className="quiet-link line-clamp-2 font-mono text-xs leading-5"
            >
              {titleOf(error.title)}
            </Link>
          )}
          {error && withTraits && (
            <CauseTraits topic={topic} group={group} fingerprint={error.fingerprint} strongOnly />
          )}
          <p className="dotted text-muted text-xs">
            <span>{topic}</span>
            <span>{t.rich("began", { when: () => <Time at={item.since} relative /> })}</span>
            {item.kind === "failing" && item.version && <span>{t("onVersion", { version: item.version })}</span>}
            {item.kind === "failing" && item.held && item.episodeId && <span>{t("nowHeld")}</span>}
            {item.kind === "failing" && dead > 0 && <span>{t("deadCount", { count: dead })}</span>}
            {item.kind === "falling_behind" && item.drainMs !== null && (
              <span>{t("drainsIn", { time: format.duration(item.drainMs) })}</span>
            )}
          </p>
        </div>
      </div>
      <div className="flex flex-wrap gap-2 pl-7 empty:hidden">
        {item.kind === "failing" && error?.messageId && (
          <ButtonLink size="sm" href={links.message(error.messageId)}>
            {t("seeMessage")}
          </ButtonLink>
        )}
        {risenError && (
          <ButtonLink size="sm" href={links.cause({ topic, group }, risenError)}>
            {t("seeMessages")}
          </ButtonLink>
        )}
        {(dead > 0 || !onGroupPage) && (
          <ButtonLink size="sm" href={dead > 0 ? links.deadLetters({ topic, group }) : groupPage(item)}>
            {t(dead > 0 ? "seeDeadLetters" : "seeGroup")}
          </ButtonLink>
        )}
      </div>
    </li>
  );
}
