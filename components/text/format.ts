import { useLocale } from "use-intl";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/contract/limits.ts";
import { brokerNow } from "../data/broker-clock.ts";
import type { Locale } from "./locales.ts";

export interface Format {
  /** Exact, with separators: 12,345. */
  count(value: number): string;
  /** Short, for axes and rates: 12K, 0.25. */
  compact(value: number): string;
  /** Of a share from 0 to 1. Only none reads 0%, and only all reads 100%. */
  percent(share: number): string;
  /** Of a share that someone has set: 12.5%. */
  exactPercent(share: number): string;
  /** In the one or two largest units: 250ms, 1.5s, 3h 20m. */
  duration(ms: number): string;
  bytes(value: number): string;
  /** In the viewer's zone, without the date if that is today. */
  time(at: string | number, options?: { milliseconds?: boolean }): string;
  /** 5 minutes ago; in 2 hours. */
  relative(at: string | number, now: number): string;
  list(items: string[]): string;
}

const UNITS = [
  { name: "day", ms: DAY_MS, en: "d", "zh-CN": "天" },
  { name: "hour", ms: HOUR_MS, en: "h", "zh-CN": "小时" },
  { name: "minute", ms: MINUTE_MS, en: "m", "zh-CN": "分" },
  { name: "second", ms: SECOND_MS, en: "s", "zh-CN": "秒" },
] as const;

function createFormat(locale: Locale): Format {
  const whole = new Intl.NumberFormat(locale, { maximumFractionDigits: 0 });
  const tenths = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
  const small = new Intl.NumberFormat(locale, { maximumSignificantDigits: 2 });
  const compact = new Intl.NumberFormat(locale, { notation: "compact", maximumSignificantDigits: 3 });
  const exactPercent = new Intl.NumberFormat(locale, { style: "percent", maximumSignificantDigits: 12 });
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "always", style: "narrow" });
  const list = new Intl.ListFormat(locale);
  const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;
  const today = new Intl.DateTimeFormat(locale, clock);
  const thisYear = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", ...clock });
  const anyYear = new Intl.DateTimeFormat(locale, { year: "numeric", month: "short", day: "numeric", ...clock });
  return {
    count: (value) => whole.format(value),
    compact: (value) => (Math.abs(value) < 10 ? small : compact).format(value),
    percent(share) {
      if (share > 0 && share < 0.001) return "<0.1%";
      if (share >= 0.995 && share < 1) return ">99%";
      return `${(share < 0.1 ? tenths : whole).format(share * 100)}%`;
    },
    exactPercent: (share) => exactPercent.format(share),
    duration(ms) {
      const index = UNITS.findIndex((unit) => ms >= unit.ms);
      const [unit, next] = [UNITS[index], UNITS[index + 1]];
      if (!unit) return `${(ms < 10 ? tenths : whole).format(ms)}${locale === "en" ? "ms" : "毫秒"}`;
      if (!next)
        return `${ms < 10 * SECOND_MS ? tenths.format(ms / unit.ms) : Math.floor(ms / unit.ms)}${unit[locale]}`;
      const rest = Math.floor((ms % unit.ms) / next.ms);
      const first = `${whole.format(Math.floor(ms / unit.ms))}${unit[locale]}`;
      if (locale === "en") return rest > 0 ? `${first} ${rest}${next.en}` : first;
      // A bare 分 reads as a score; a length of time is 分钟.
      return (rest > 0 ? `${first}${rest}${next[locale]}` : first).replace(/分$/, "分钟");
    },
    bytes(value) {
      const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
      return `${tenths.format(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
    },
    time(at, { milliseconds = false } = {}) {
      const [date, now] = [new Date(at), new Date(brokerNow())];
      const dated = date.getFullYear() === now.getFullYear() ? thisYear : anyYear;
      const text = (date.toDateString() === now.toDateString() ? today : dated).format(date);
      return milliseconds ? `${text}.${String(date.getMilliseconds()).padStart(3, "0")}` : text;
    },
    relative(at, now) {
      const ahead = new Date(at).getTime() - now;
      const unit = UNITS.find(({ ms }) => Math.abs(ahead) >= ms);
      if (!unit) return locale === "en" ? "now" : "刚刚";
      // An age is cut off, as people give it. A wait is rounded, or 1 hour 59 minutes would promise "in 1h".
      return relative.format((ahead > 0 ? Math.round : Math.trunc)(ahead / unit.ms), unit.name);
    },
    list: (items) => list.format(items),
  };
}

export const FORMATS: Record<Locale, Format> = { en: createFormat("en"), "zh-CN": createFormat("zh-CN") };

export function useFormat(): Format {
  return FORMATS[useLocale()];
}
