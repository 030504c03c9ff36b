import { DateTime, Duration } from "luxon";
import parseDuration from "parse-duration";
import { TimeInput } from "../contract/values.ts";

const AMOUNT_AND_UNIT = /(?:\d+(?:\.\d+)?|\.\d+) *[a-z]+/gi;
const EXAMPLES = "2030-01-31, 2030-01-31 09:00 or 2030-01-31T09:00:00+08:00";

/** Milliseconds, or undefined if the text is not a duration. */
export function readDuration(given: string): number | undefined {
  const text = given.normalize("NFKC").trim();
  const iso = Duration.fromISO(text);
  if (iso.isValid && /\d/.test(text) && !text.includes("-")) return Math.round(iso.toMillis());
  // The library skips what it does not know: it would read "1,5h" as 15 hours, and "1h 30 mni" as one.
  const amounts = (text.match(AMOUNT_AND_UNIT) ?? []).map((amount) => parseDuration(amount));
  const isAllRead = /^(?:[ ,]|and)*$/i.test(text.replace(AMOUNT_AND_UNIT, "")) && !amounts.includes(null);
  if (amounts.length === 0 || !isAllRead) return undefined;
  return Math.round(amounts.reduce((sum: number, ms) => sum + Number(ms), 0));
}

/** The time in ISO 8601, with a sentence if a zone was assumed. Or else what is wrong with it. */
export function readTime(given: string): { iso: string; assumed?: string } | { fault: string } {
  const text = given.normalize("NFKC").trim();
  if (/^now$/i.test(text)) return { iso: new Date().toISOString() };
  if (/^(?:19|20)\d{10}(?:\d\d)?$/.test(text))
    return { fault: `could be a date or epoch milliseconds; write it as ${EXAMPLES}` };
  const { data: epochMs, error } = TimeInput.safeParse(text);
  if (epochMs !== undefined) return { iso: new Date(epochMs).toISOString() };
  if (/^\d+$/.test(text)) return { fault: `${error?.issues[0]?.message}` };
  if (/ (?!UTC|GMT)[A-Z]{2,3}T$/i.test(text)) {
    return { fault: "ends in letters that can mean several zones; give an offset such as +08:00, or Asia/Shanghai" };
  }
  if (/^\d\d?[/.-]\d\d?[/.-]\d/.test(text)) {
    return { fault: `could have its day or its month first; write it as ${EXAMPLES}` };
  }
  const time = parse(text, "system");
  if (!time) return { fault: `is not a time such as ${EXAMPLES}` };
  const iso = time.toJSDate().toISOString();
  // A text that names its zone reads the same in any two.
  if (parse(text, "UTC+1")?.toMillis() === parse(text, "UTC")?.toMillis()) return { iso };
  const local = time.toISO({ suppressMilliseconds: true });
  return { iso, assumed: `"${text}" has no time zone, so it was read in ${time.zoneName}, as ${local} (${iso}).` };
}

function parse(text: string, zone: string): DateTime | undefined {
  const twoDigits = (digits: string): string => digits.padStart(2, "0");
  const yearFirst = text
    .replace(
      /^(\d{4})[/.-](\d\d?)[/.-](\d\d?)/,
      (_, year, month, day) => `${year}-${twoDigits(month)}-${twoDigits(day)}`,
    )
    .replace(/^([\d-]+) +(?=[a-z]+\/|UTC$)/i, "$1 00:00 ")
    .replace(/^(\S+) +(\d\d?):/, (_, date, hour) => `${date} ${twoDigits(hour)}:`);
  const readings = [DateTime.fromISO, DateTime.fromSQL, DateTime.fromRFC2822].map((read) => read(yearFirst, { zone }));
  return readings.find((time) => time.isValid);
}
