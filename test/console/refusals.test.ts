import { createTranslator } from "use-intl/core";
import { describe, expect, test } from "vitest";
import type { z } from "zod";
import { catalogue } from "../../components/text/catalogue.ts";
import { createFieldWords } from "../../components/text/field-words.ts";
import { FORMATS } from "../../components/text/format.ts";
import { wordRefusal } from "../../components/text/refusal-words.ts";
import { NewToken, NewUser } from "../../contract/access.ts";
import { ChannelChange, NewRule } from "../../contract/alerts.ts";
import { FilterQuery } from "../../contract/filter.ts";
import { GROUP_DEFAULTS, GroupUpdate } from "../../contract/groups.ts";
import { PROBLEM_STATUS, Problem, type ProblemCode } from "../../contract/problem.ts";
import { TOPIC_DEFAULTS, TopicUpdate } from "../../contract/topics.ts";
import { validate } from "../../contract/validate.ts";

function translator(locale: "en" | "zh-CN"): any {
  const onError = (error: Error) => {
    throw error;
  };
  return createTranslator({ locale, messages: catalogue(locale), onError });
}

function refusalOf(schema: z.ZodType, value: object) {
  try {
    validate(schema, value, "body");
  } catch (error) {
    return (error as Problem).toDocument();
  }
  throw new Error("It was accepted.");
}

const mail = { kind: "smtp", host: "mail.example", from: "a@mail.example", to: ["b@mail.example"] };

test.each([
  [GroupUpdate, { deadLetter: { topic: "a b" } }, "Topic", /^A name has up to 128/],
  [GroupUpdate, { leaseMs: 1 }, "Lease", /at least 100ms/],
  [GroupUpdate, { filter: { routingKeys: Array(101).fill("a") } }, "Routing keys", /at most 100/],
  [TopicUpdate, { searchFields: ["customer.id"] }, "Search fields", /such as data\.customer\.id/],
  [TopicUpdate, { keyPath: "a..b" }, "Key path", /such as order\.id/],
  [TopicUpdate, { description: "x".repeat(5000) }, "Description", /4,096 bytes/],
  [NewUser, { name: "a", password: "short" }, "Password", /at least 8 characters/],
  [NewToken, { name: "a b", scopes: ["read"] }, "Name", /up to 60 letters/],
  [NewRule, { kind: "backlog", threshold: 0 }, "Threshold", /above 0/],
  [NewRule, { kind: "backlog", channels: [] }, "Channels", /at least 1/],
  [ChannelChange, { target: { kind: "slack", url: "ftp://a" } }, "Webhook address", /starts with https/],
  [ChannelChange, { target: { ...mail, to: ["Bo <b@mail.example>"] } }, "To", /bare addresses/],
  [ChannelChange, { target: { ...mail, user: "u" } }, "Password", /both a user and a password/],
  [FilterQuery, { state: "daed" }, "State", /not one of the choices/],
] as const)("a value that is refused is named by its label, with its rule: %#", (schema, value, label, hint) => {
  const problem = refusalOf(schema, value);
  expect(wordRefusal(translator("en"), FORMATS.en, problem)).toEqual({
    title: `Check “${label}”`,
    hint: expect.stringMatching(hint),
  });
  expect(wordRefusal(translator("zh-CN"), FORMATS["zh-CN"], problem).title).toMatch(/^请检查“.*\p{Script=Han}.*”$/u);
});

describe.each(["en", "zh-CN"] as const)("in %s", (locale) => {
  const t = translator(locale);

  test("no refusal shows the broker's own words, even one that this page does not know", () => {
    for (const code of Object.keys(PROBLEM_STATUS) as ProblemCode[]) {
      const problem = { ...new Problem(code, "Repeat it with ?force=true.").toDocument(), reason: "new" as never };
      const words = wordRefusal(t, FORMATS[locale], problem);
      expect(words.title).toBe(t(`problems.${code}`));
      expect(JSON.stringify(words)).not.toContain("force");
    }
  });

  test("every setting of a topic and a group has a label", () => {
    const { label } = createFieldWords(t, FORMATS[locale]);
    expect(Object.keys({ ...GROUP_DEFAULTS, ...TOPIC_DEFAULTS }).filter((name) => !label(name))).toEqual([]);
  });
});

test("times, durations and choices are put into words, and the user's own texts are left alone", () => {
  const at = Date.UTC(2020, 0, 15, 12);
  const detail = { from: at, leaseMs: 90_000, role: "admin", note: "admin", filter: { to: at, key: "state" } };
  const time = FORMATS.en.time(at);
  expect(createFieldWords(translator("en"), FORMATS.en).lines(detail)).toEqual([
    `From: ${time}`,
    "Lease: 1m 30s",
    "Role: Admin",
    "Note: admin",
    `Filter: (Published before: ${time}; Key: state)`,
  ]);
});

test("a rule's threshold is shown as it was set", () => {
  const { value } = createFieldWords(translator("en"), FORMATS.en);
  const shown = [0.07, 0.125, 0.995, 0.0005, 1].map((share) => value("threshold", share, { kind: "failure_rate" }));
  expect(shown).toEqual(["7%", "12.5%", "99.5%", "0.05%", "100%"]);
});
