// The rules of release 0.1. They say under which fingerprint that release stored an error, so they never change.
import { createHash } from "node:crypto";
import { LIMITS } from "../../contract/limits.ts";

/** The parts of an error's text that say what went wrong, without the stack that says how the code got there. */
interface ErrorParts {
  message: string[];
  /** The innermost "Caused by". */
  cause: string | undefined;
  /** The frame that threw. */
  place: string | undefined;
}

const LINE_LENGTH = 600;
const MESSAGE_LINES = 8;

const FRAME = /^\s+at \S|^at [\w$.<>]+ ?\(|^\s+File "|^goroutine \d|^\s*\.\.\. \d+ (?:more|common)|^\t\S+\.go:\d/;
const GO_FILE = /^\t\S+\.go:\d/;
const CAUSE = /^\s*(?:Caused by|\[cause\]): /;
const PREAMBLE = /^(?:Exception in thread "[^"]*" |Uncaught )/;

function pythonParts(lines: string[]): ErrorParts | undefined {
  // Python prints the innermost frame last, and then the error.
  const frame = lines.findLastIndex((line) => /^\s+File ".*", line \d/.test(line));
  const error = frame < 0 ? undefined : lines.slice(frame).find((line) => /^\S/.test(line));
  return error === undefined ? undefined : { message: [error], cause: undefined, place: lines[frame] };
}

/** Understands errors as Node.js, Java, Python and Go print them. Any other text is all message. */
function errorParts(error: string): ErrorParts {
  const all = error.split("\n").flatMap((line) => line.slice(0, LINE_LENGTH).trimEnd() || []);
  const python = pythonParts(all);
  if (python) return python;
  // Node.js puts the source line and a caret above an uncaught error.
  const caret = /:\d+$/.test(all[0] ?? "") && /^\s*\^+$/.test(all[2] ?? "") && all.length > 3;
  const lines = caret ? all.slice(3) : all;
  const stack = lines.findIndex(
    (line, index) => index > 0 && (FRAME.test(line) || CAUSE.test(line) || GO_FILE.test(lines[index + 1] ?? "")),
  );
  const frames = stack < 0 ? [] : lines.slice(stack);
  return {
    message: lines
      .slice(0, stack < 0 ? MESSAGE_LINES : Math.min(stack, MESSAGE_LINES))
      .filter((line) => !line.startsWith("[signal "))
      .map((line) => line.replace(PREAMBLE, "").trim()),
    cause: frames.findLast((line) => CAUSE.test(line))?.replace(CAUSE, ""),
    place: frames.find((line) => !/^(?:goroutine |panic\(|runtime[./]|\t\S+\.go:)/.test(line)),
  };
}

/** Every pattern below sees at most this much, which bounds the work whatever the text. */
const COMPARED_LENGTH = 1000;

const STATUS = /(?<![\w.:/-])(?:30[1-8]|4[0-2]\d|431|451|499|5[0-2]\d)(?![\w-]|[.:]\d)|(?<=\D:)[45][0-2]\d\b/g;
const BEFORE_STATUS =
  /(?:https?(?:\/[\d.]+)?|status(?:[ _]?code)?(?: of| was| is)?|(?:response|error|http)[ _]?code|[\s"{(]code|(?:http|api|status|response) ?(?:error|exception)|response|respond(?:ed|s)(?: with)?|returned|replied|answered|failed with|状态码|状态|响应码|错误码|返回)(?: an?|为|是|了)?[\s:="'([]{0,4}$/i;
const AFTER_STATUS =
  /^[\])]?[ :(]{0,2}(?:(?:Client|Server) Error|Bad |Not (?:Found|Impl|Acc)|Unauthorized|Forbidden|Conflict|Gone|Too Many|Internal Server|Service Unav|Gateway Time|Unprocessable|Request Time|during \[)/;
const UNIT =
  /# ?(?:[nµμum]?s|(?:milli|micro|nano)?sec(?:ond)?s?|millis|min(?:ute)?s?|h|hours?|days?|[kmg]i?b|bytes?|[AP]M|UTC|GMT|[A-Z][SD]T)(?![A-Za-z])|# ?(?:毫秒|微秒|秒钟?|分钟|小时|天)/gi;
const CALENDAR =
  /\b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b|\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)\b/g;
const HOST = /^[a-z][a-z\d.-]*(?::\d+$|\.(?:com|net|org|io|cn|dev|local|internal|svc|example|test)$)|^localhost$/;
const VARIABLE = "#";

function isHttpStatus(text: string, at: number): boolean {
  return BEFORE_STATUS.test(text.slice(Math.max(0, at - 32), at)) || AFTER_STATUS.test(text.slice(at + 3, at + 32));
}

/** Spells a status in letters, so that it survives the removal of numbers. */
function spelt(digits: string): string {
  return ` status${digits.replace(/\d/g, (digit) => "ghijklmnop".charAt(Number(digit)))} `;
}

/** Letters of both cases, mixed as no name would mix them. */
function looksRandom(word: string): boolean {
  const capitals = word.replace(/[^A-Z]/g, "").length;
  const small = word.replace(/[^a-z]/g, "").length;
  return word.length >= 12 && capitals >= word.length * 0.3 && small >= word.length * 0.2;
}

function maskWord(word: string): string {
  if (/[a-z\d](?:Error|Exception)$/.test(word)) return word;
  if (/^[a-f]{6,}(?:-|$)/i.test(word)) return VARIABLE;
  if (!/\d/.test(word) && !looksRandom(word)) return word;
  // `order-17` and `user-17` are different things.
  return (/^[a-z]{3,}[-_]/.exec(word)?.[0] ?? "") + VARIABLE;
}

function maskToken(token: string): string {
  const bare = token.replace(/[.:]$/, "");
  const address = HOST.test(bare) || /^[^@]+@[^@.]+\./.test(bare) || /^[\da-f]*:[\da-f]*:[\da-f:.]+$/i.test(bare);
  return address ? VARIABLE + token.slice(bare.length) : token.replace(/[\w-]+/g, maskWord);
}

/** Replaces what varies between occurrences: ids, numbers, times and addresses. */
function mask(text: string): string {
  return text
    .normalize("NFKC")
    .slice(0, COMPARED_LENGTH)
    .replace(/\b[a-z]{2,12}:\/\/[!#-&(*-;=?-~]+|(?<=\w)\?\w+=[^\s"']*/g, VARIABLE)
    .replace(STATUS, (digits: string, at: number, whole: string) => (isHttpStatus(whole, at) ? spelt(digits) : digits))
    .replace(/[\w.:@+-]+/g, maskToken)
    .replace(/\p{Nd}+/gu, VARIABLE)
    .replace(CALENDAR, VARIABLE)
    .replace(UNIT, VARIABLE)
    .replace(/\s+/g, " ")
    .replaceAll("[#]:", VARIABLE)
    .replace(/#(?:[ .,:/+、-]{0,3}#)+/g, VARIABLE)
    .replace(/\[#\]|["']#["']/g, VARIABLE);
}

/** A bare type, or Go's nil dereference, reads the same wherever it is thrown. */
function saysNothing(line: string): boolean {
  return /^[\w.$]+(?::|: null)?$/.test(line) || line.includes("nil pointer dereference");
}

export function formerFingerprint(error: string): string {
  const { message, cause, place } = errorParts(
    Buffer.from(error.slice(0, LIMITS.errorBytes)).toString("utf8", 0, LIMITS.errorBytes),
  );
  const said = message.join(" ");
  const parts = [said, cause ?? "", saysNothing(said) ? (place ?? "").replace(/\([^()]*\)$/, "") : ""];
  return createHash("sha1").update(parts.map(mask).join("\n")).digest("hex").slice(0, 16);
}
