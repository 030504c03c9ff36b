import { stripVTControlCharacters } from "node:util";

/** Something to look up. A number is taken for a message's id only where nothing says that it is another number. */
export interface Term {
  text: string;
  asId: "labelled" | "bare" | "no";
}

/** What may have been meant, from the most literal reading to the least. */
export interface Readings {
  /** The whole text, with less and less around it: a key may itself hold spaces, quotes or `id=`. */
  whole: Term[];
  /** Parts of a log line that look like an identifier, or are labelled as one. */
  likely: Term[];
  /** Its other numbers and values. */
  loose: Term[];
}

const MOST_TERMS = 40;
const TERM_LENGTH = 255;

const WRAPPING = new Set(" \t\r\n\u00a0\u3000\u200b\ufeff\"'`“”‘’「」[](){}<>,;.，；。#");
const LEADING_LABEL = /^(?:(?:(?:msg|message|order)[ _.-]?)?(?:id|key)|topic|group)["']?\s*[=:：]/i;

const BEFORE_VALUE = String.raw`[\s"'\\=:：#/\[(“「【]{1,6}$`;
const MESSAGE_ID = new RegExp(
  String.raw`(?:(?:msg|message)s?[ _.-]?id|glassmq-(?:origin|parent)(?:-id)?|消息 ?(?:id|编号))(?:${BEFORE_VALUE}|$)|(?:msg|message) ?[ #(\[]$|/messages/$`,
  "i",
);
/** Loggers put any text after these, so a number there is likely an id only if no word or measure follows. */
const MESSAGE_TEXT = new RegExp(`(?:msg|message|消息)(?:${BEFORE_VALUE}|$)`, "i");
const GOES_ON = /^ [a-z]+(?![\w=:])|^ ?[次条个]/i;
/** What has an id of its own, unless the word is a name, as in `topic=orders`. */
const OTHER_THING = String.raw`(?<!(?:topic|queue|group)[\\"']{0,2}[=:] ?[\\"']{0,2})(?:order|user|customer|account|invoice|payment|sku|request|trace|job)s?`;
const PLAIN_ID = new RegExp(
  String.raw`(?<![\w.-]|${OTHER_THING}[\s:="'{([\\]{1,8}|\p{sc=Han} ?)id${BEFORE_VALUE}`,
  "iu",
);
const IDENTIFIER = new RegExp(
  `(?:(?:id|no\\.?|num|number|key|ref|code|e?mail|orders?|users?|customers?|invoices?|sku)${BEFORE_VALUE}|[号单户][\\s=:：#]*$)`,
  "i",
);

const TIMESTAMP =
  /(?<![\w-])(?:\d{4}[-/]\d\d[-/]\d\d(?:T[\d:.,]+(?:Z|[-+][\d:]+)?)?|\d\d:\d\d:\d\d(?:[.,]\d+)?)(?![\w-])/g;
const BREAKS = String.raw`\s"'${"`"}“”‘’「」【】()（）[\]{}<>,;，；。、！|=：&?\\\u200b`;
const EAST_ASIAN = String.raw`\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}`;
/** A quoted text; a word; what follows a word's first colon; and a word's parts between colons, slashes or EAST_ASIAN. */
const PARTS = [
  /(?<=["'“「])[^"'“”「」\\\n]+(?=\\?["'”」])/g,
  new RegExp(`[^${BREAKS}]+`, "g"),
  new RegExp(`(?<=:)[^${BREAKS}]+`, "g"),
  new RegExp(`[^${BREAKS}:/${EAST_ASIAN}]+`, "gu"),
];
/** Such as a file's name without its ending. They are guesses, so only distinctive ones are tried, and last. */
const SMALL_PARTS = new RegExp(`[^${BREAKS}:/#*._${EAST_ASIAN}]+`, "gu");

function unwrap(text: string): string {
  const characters = [...text];
  const inside = (character: string): boolean => !WRAPPING.has(character);
  return characters.slice(characters.findIndex(inside), characters.findLastIndex(inside) + 1).join("");
}

function termOf(text: string, before: string, after = ""): Term {
  if (!/^[1-9]\d{0,14}$/.test(text)) return { text, asId: "no" };
  if (MESSAGE_ID.test(before)) return { text, asId: "labelled" };
  const mayBeId = before === "" || PLAIN_ID.test(before) || (MESSAGE_TEXT.test(before) && !GOES_ON.test(after));
  return { text, asId: mayBeId ? "bare" : "no" };
}

function isDistinctive(part: string): boolean {
  return /\p{L}/u.test(part) && /[\d@]/.test(part);
}

function distinct(terms: readonly Term[]): Term[] {
  const byText = new Map<string, Term>();
  for (const term of terms) if ((byText.get(term.text)?.asId ?? "no") === "no") byText.set(term.text, term);
  return [...byText.values()].filter(({ text }) => text !== "" && text.isWellFormed()).slice(0, MOST_TERMS);
}

function wholeReadings(typed: string): Term[] {
  const [label = ""] = LEADING_LABEL.exec(unwrap(typed)) ?? [];
  const value = unwrap(unwrap(typed).slice(label.length));
  const digits = value.normalize("NFKC").replace(/\s/g, "");
  const literal = [typed, typed.trim(), unwrap(typed), value].map((text): Term => ({ text, asId: "no" }));
  return distinct([...literal, termOf(/^\d+$/.test(digits) ? digits : value, label)]);
}

/** As it stands, as a URL spells it, and an e-mail address in small letters. */
function variantsOf(text: string): string[] {
  const decoded = /%[\da-f]{2}/i.test(text) ? (new URLSearchParams(`=${text}`).get("") ?? text) : text;
  return [text, decoded, decoded.normalize("NFKC"), decoded.includes("@") ? decoded.toLowerCase() : decoded];
}

export function readingsOf(typed: string): Readings {
  const line = stripVTControlCharacters(typed).replace(TIMESTAMP, (time) => " ".repeat(time.length));
  const [likely, loose]: [Term[], Term[]] = [[], []];
  for (const { 0: part, index } of PARTS.flatMap((pattern) => [...line.matchAll(pattern)])) {
    if (part.length > TERM_LENGTH || !/[\p{L}\p{N}]/u.test(part)) continue;
    const before = `${index > 0 ? "" : "^"}${line.slice(Math.max(0, index - 40), index)}`;
    const after = line.slice(index + part.length, index + part.length + 40);
    const bare = part.replace(/^[#:-]+|[.:!]+$/g, "");
    const texts = [...variantsOf(bare), ...(part.startsWith("#") ? [`#${bare}`] : [])];
    const terms = texts.map((text) => termOf(text, before, after));
    if (MESSAGE_TEXT.test(before)) loose.push(termOf(bare, before));
    if (isDistinctive(part) || IDENTIFIER.test(before) || terms.some(({ asId }) => asId !== "no"))
      likely.push(...terms);
    else if (/\p{N}/u.test(part) || /[=:："']\s*$/.test(before)) loose.push(...terms);
  }
  for (const text of line.match(SMALL_PARTS) ?? [])
    if (text.length <= TERM_LENGTH && isDistinctive(text)) likely.push({ text, asId: "no" });
  // Those that are labelled must survive the limit.
  likely.sort((a, b) => Number(b.asId !== "no") - Number(a.asId !== "no"));
  return { whole: wholeReadings(typed), likely: distinct(likely), loose: distinct(loose) };
}
