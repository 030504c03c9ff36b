import type { NoticeLanguage } from "../../contract/alert-kinds.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { REASON_TEXTS, type ReasonFacts, type ReasonFormat, reasonValues } from "../../contract/look/reason-texts.ts";

const UNITS = [
  { unit: "hour", ms: HOUR_MS, fromMs: 2 * HOUR_MS },
  { unit: "minute", ms: MINUTE_MS, fromMs: MINUTE_MS },
  { unit: "second", ms: SECOND_MS, fromMs: SECOND_MS },
  { unit: "millisecond", ms: 1, fromMs: Number.NEGATIVE_INFINITY },
] as const;

function formatOf(language: NoticeLanguage): ReasonFormat {
  const number = (options: Intl.NumberFormatOptions): ((value: number) => string) =>
    new Intl.NumberFormat(language, options).format;
  const units = UNITS.map((one) => ({
    ...one,
    format: number({ style: "unit", unit: one.unit, unitDisplay: "long", maximumFractionDigits: 1 }),
  }));
  return {
    count: number({ maximumFractionDigits: 0 }),
    compact: number({ maximumSignificantDigits: 3 }),
    percent: number({ style: "percent", maximumSignificantDigits: 2 }),
    duration: (ms) => units.filter(({ fromMs }) => ms >= fromMs).map((unit) => unit.format(ms / unit.ms))[0] ?? "",
    time: (at) => `${at.slice(11, 19)} UTC`,
  };
}

/** For text that is written without knowing who will read it. */
export const PLAIN_FORMATS: Record<NoticeLanguage, ReasonFormat> = { en: formatOf("en"), zh: formatOf("zh") };

export function reasonSentence(reason: ReasonFacts, language: NoticeLanguage = "en"): string {
  const texts = REASON_TEXTS[language];
  const values = reasonValues(reason, PLAIN_FORMATS[language]);
  const template = reason.until === null ? texts[reason.kind] : `${texts[reason.kind]} ${texts.ended}`;
  return template.replace(/\{(\w+)\}/g, (_, name: string) => values[name] ?? "");
}
