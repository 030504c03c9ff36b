import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { retryDelayMs } from "@/contract/backoff.ts";
import { GROUP_DEFAULTS, type GroupSettings } from "@/contract/groups.ts";
import { LIMITS } from "@/contract/limits.ts";
import { useFormat } from "../text/format.ts";
import { Notice } from "../ui/notice.tsx";
import { readDuration, readNumber } from "./typed-values.ts";
import type { Draft } from "./use-draft.ts";

/** Says how long the retries last in all, as the form stands. It shows nothing while a field cannot be read. */
export function RetrySpan({ draft }: { draft: Draft }): ReactNode {
  const t = useTranslations("configure.settings");
  const format = useFormat();
  const read = (name: "maxRetries" | "retryDelayMs" | "maxRetryDelayMs", parse: typeof readNumber): number =>
    draft.text(name).trim() ? (parse(draft.text(name).trim()) ?? Number.NaN) : GROUP_DEFAULTS[name];
  const retries = read("maxRetries", readNumber);
  const settings: GroupSettings = {
    ...GROUP_DEFAULTS,
    backoff: draft.text("backoff") as GroupSettings["backoff"],
    retryDelayMs: read("retryDelayMs", readDuration),
    maxRetryDelayMs: read("maxRetryDelayMs", readDuration),
    jitter: 0,
  };
  if (!(Number.isInteger(retries) && retries >= 0 && retries <= LIMITS.maxRetries)) return null;
  let totalMs = 0;
  for (let retry = 1; retry <= retries; retry++) totalMs += retryDelayMs(settings, retry, 0);
  if (Number.isNaN(totalMs)) return null;
  const atOnce = t(retries === LIMITS.maxRetries ? "retriesWithoutEnd" : "retriesAtOnce");
  const text = retries > 0 && totalMs === 0 ? atOnce : t("retrySpan", { retries, time: format.duration(totalMs) });
  return <Notice className="col-span-full text-xs">{text}</Notice>;
}
