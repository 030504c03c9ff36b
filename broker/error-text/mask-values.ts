import { ENTITY } from "./error-codes.ts";

const VARIABLE = "#";

const QUOTED = `b?(?:'[^']*'|"[^"]*")`;
/** A reason in words, or the type of an event or a task. Neither is an id. */
const PHRASE = `(?<=: )['"][a-z]+(?: [a-z]+)+['"]|(?<=(?:event|job|task):? )['"][a-z]+(?:[._][a-z]+)+['"]`;

/** Where runtimes and databases quote the data that they refused. It may be an id without a digit. */
const DATA = new RegExp(
  [
    String.raw`(?<=Duplicate entry |input string: |with base \d: |to float: |parsing |invalid character |for type \w{1,20}: |time data |failed for value |\bText )${QUOTED}`,
    `(?<=(?:\\b(?:${ENTITY})|[a-z]Id|_id)(?:: | ))(?!${PHRASE})${QUOTED}(?! is required| must)`,
    String.raw`(?<=[Rr]equest[ _-]?I[Dd][:=] ?|HostID: )[\w+/=-]{8,}`,
    String.raw`(?<=(?:\b|_)(?:id|key|email|token)=|[a-z](?:Id|No)=)[^\s,;)\]}]+`,
    String.raw`(?<=\b(?:${ENTITY}) )[A-Z]{4,}(?= not found| does not exist| already)`,
    String.raw`(?<=\)=)\([^)]*\)|(?<=Failing row contains |\[parameters: |dup key: |input_value=).*|(?<=/tmp/|/T/tmp)[^\s'":]+`,
    "(?<=Unexpected token ).*(?= is not valid JSON)",
  ].join("|"),
  "g",
);

const URL = /\b[a-z]{2,12}:\/\/(?:[^\s/@]*@)?([^\s/?#"')>]*)([^\s"')>]*)/g;
/** The part of a path that names a kind of resource, as in /v1/charges or /orders/17. */
const RESOURCE = /^(?:\/(?:api|v\d))+\/[^/?#]*|^\/[^/?#]+(?=\/)/;
/** In a host's name, `redis1` and `redis2` are one service, and `mongo1` is another. */
const NAMED_HOST = /(?<=ENOTFOUND |EAI_AGAIN |ECONN[A-Z]{1,9} |UnknownHostException: |lookup |tcp |:\/\/)[a-z][\w.-]*/g;
const EMAIL = /(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+/g;
const IPV6 = /(?<![\w:])\[?(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4}\b\]?/gi;
const QUERY = /(?<=\w)\?\w+=[^\s"']*/g;

const UNIT =
  /# ?(?:[nµμum]?s|(?:milli|micro|nano)?sec(?:ond)?s?|millis|min(?:ute)?s?|h|hours?|days?|[kmg]i?b|bytes?|[AP]M|UTC|GMT|[A-Z][SD]T|CET|CEST)(?![A-Za-z])|# ?(?:毫秒|微秒|秒钟?|分钟|小时|天)/gi;
const CURRENCIES = String.raw`(?:\p{Sc}|\b(?:USD|EUR|GBP|CNY|RMB|JPY|INR|CAD|AUD|CHF|HKD|SGD|BRL|MXN|KRW|SEK|NOK|DKK|PLN)\b)`;
const MONEY = new RegExp(`-?${CURRENCIES} ?#|# ?${CURRENCIES}`, "giu");
const CALENDAR =
  /\b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b|\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)\b/g;
/** So that "1 retry" reads as "3 retries" does. */
const PLURAL = /(?<=# [a-z-]{2,30}?)(?:ies|y|e?s|e)\b/g;

/** Letters of both cases, mixed as no name would mix them. */
function looksRandom(word: string): boolean {
  if (word.length < 12) return false;
  const capitals = word.replace(/[^A-Z]/g, "").length;
  const small = word.replace(/[^a-z]/g, "").length;
  return capitals >= word.length * 0.3 && small >= word.length * 0.2;
}

function maskWord(word: string): string {
  if (/[a-z](?:Error|Exception)$/.test(word)) return word;
  if (/^[a-f]{6,}(?:-|$)/i.test(word)) return VARIABLE;
  if (!/\d/.test(word) && !looksRandom(word)) return word;
  // A long id in both cases may begin like a word by chance.
  if (word.length >= 20 && /[A-Z]/.test(word)) return VARIABLE;
  // `order-17` and `user-17` are different things.
  return (/^[a-z]{3,}[-_]/.exec(word)?.[0] ?? "") + VARIABLE;
}

/** Replaces what varies between occurrences of one cause in a line of a shape: ids, amounts, times and IP addresses. */
export function maskValues(line: string): string {
  return line
    .normalize("NFKC")
    .replace(DATA, VARIABLE)
    .replace(NAMED_HOST, (host) =>
      host.replace(/(?<=(?:^|\.)[a-z]+)0(?=\.|$)|(?<=^[a-z]+)0(?=[a-z]*-[a-z]+(?:\.|$))/g, ""),
    )
    .replace(URL, (_, host: string, path: string) => host + (RESOURCE.exec(path)?.[0] ?? ""))
    .replace(QUERY, "")
    .replace(EMAIL, VARIABLE)
    .replace(IPV6, VARIABLE)
    .replace(/[\w-]+/g, maskWord)
    .replace(/\p{Nd}+/gu, VARIABLE)
    .replace(CALENDAR, VARIABLE)
    .replace(UNIT, VARIABLE)
    .replace(MONEY, VARIABLE)
    .replace(/\s+/g, " ")
    .replace(/["']#["']/g, VARIABLE)
    .replace(/#(?:[ .,:/+、-]{0,3}#)+/g, VARIABLE)
    .replaceAll("[#]", VARIABLE)
    .replace(PLURAL, "");
}
