import cronstrue from "cronstrue";
import "cronstrue/locales/zh_CN.js";

/** The first and last value of each field of six. Days are left out, since months differ in length. */
const RANGES = [[0, 59], [0, 59], [0, 23], null, [1, 12], [0, 6]] as const;

/** A step begins again with each hour or day. So "every 45 minutes" would be untrue of one that fires at :00 and :45. */
function withUnevenStepsListed(cron: string): string {
  const fields = cron.split(" ");
  return fields
    .map((field, index) => {
      const range = RANGES[index + RANGES.length - fields.length];
      const step = Number(/^\*\/(\d+)$/.exec(field)?.[1]);
      if (!range || !step) return field;
      const count = (range[1] + 1 - range[0]) / step;
      return Number.isInteger(count)
        ? field
        : Array.from({ length: Math.ceil(count) }, (_, n) => range[0] + n * step).join();
    })
    .join(" ");
}

/** Null for a pattern that the library cannot put into words. */
export function cronInWords(given: string, locale: string): string | null {
  const cron = withUnevenStepsListed(given);
  try {
    return cronstrue.toString(cron, {
      locale: locale === "en" ? "en" : "zh_CN",
      use24HourTimeFormat: true,
      // It adds "every day" to a time of day, but also "every minute, every hour" to an interval.
      verbose: !/[*?/]/.test(cron.split(" ").slice(0, -3).join()),
    });
  } catch {
    return null;
  }
}
