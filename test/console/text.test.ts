import { expect, test } from "vitest";
import { catalogue } from "../../components/text/catalogue.ts";
import { FORMATS } from "../../components/text/format.ts";
import { pickLocale } from "../../components/text/locales.ts";

function flatten(texts: object, prefix = ""): [string, string][] {
  return Object.entries(texts).flatMap(([key, text]) =>
    typeof text === "string" ? [[prefix + key, text] as [string, string]] : flatten(text, `${prefix}${key}.`),
  );
}

/** The arguments and tags that a message takes. The branches of a plural or a select are not arguments. */
const slots = (text: string) =>
  [...new Set(text.replace(/\b(one|other|=\d+) \{/g, "").match(/\{\w+(?=[,}])|<\w+(?=>)/g))].sort();

test("each Chinese text takes the same arguments and tags as its English one", () => {
  const slotsOf = (locale: "en" | "zh-CN") =>
    Object.fromEntries(flatten(catalogue(locale)).map(([key, text]) => [key, slots(text)]));
  expect(slotsOf("zh-CN")).toEqual(slotsOf("en"));
});

test.each([
  ["zh-CN,zh;q=0.9,en;q=0.8", "zh-CN"],
  ["de-DE, zh-TW;q=0.5", "zh-CN"],
  ["en-GB,zh;q=0.9", "en"],
  ["fr", "en"],
  ["", "en"],
])("the languages %j give %s", (wanted, locale) => {
  expect(pickLocale(wanted)).toBe(locale);
});

test("a share never rounds to none or to all", () => {
  expect([0, 0.00001, 0.003, 0.214, 0.9999, 1].map(FORMATS.en.percent)).toEqual([
    "0%",
    "<0.1%",
    "0.3%",
    "21%",
    ">99%",
    "100%",
  ]);
});

test("a duration is given in its two largest units", () => {
  const durations = [0, 250, 1500, 59_999, 90_000, 900_000, 3_660_000, 30 * 86_400_000];
  expect(durations.map(FORMATS.en.duration)).toEqual(["0ms", "250ms", "1.5s", "59s", "1m 30s", "15m", "1h 1m", "30d"]);
  expect(durations.slice(4).map(FORMATS["zh-CN"].duration)).toEqual(["1分30秒", "15分钟", "1小时1分钟", "30天"]);
});

test("a wait is rounded, and an age is cut off", () => {
  const minutes = [119, 61, -119, 0];
  expect(minutes.map((ahead) => FORMATS.en.relative(ahead * 60_000, 0))).toEqual(["in 2h", "in 1h", "1h ago", "now"]);
});
