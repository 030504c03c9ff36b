import { isFrame, throwSite } from "./frames.ts";
import { withoutXxlWrapping } from "./xxl-log.ts";

/** One of the exceptions in an error's text. A wrapped or aggregated error has several. */
interface Exception {
  message: string[];
  /** As they were printed. One entry may hold several. */
  frames: string[];
}

/** What an exception says, and where it was thrown if that is all that tells it from others. */
export interface ErrorPart {
  message: string[];
  site: string | undefined;
}

/** Past these limits, the middle of a line or of a text is not read. */
const LINE_LENGTH = 6000;
const TEXT_LENGTH = 512 * 1024;
const MOST_PIECES = 2000;

/** A line, or a whole run of frames, which is then passed over in one step. */
const PIECES = /(?:[ \t]+at [^\n]*\n?)+|[^\n]+/g;
const PYTHON_PIECES = /( +)File "[^\n]*(?:\n\1[^\n]*)*|[^\n]+/g;

const NESTED = /^(?:Caused by:|Suppressed:|\[cause\]:|\[errors\]: \[|--->|Next(?= \S+(?:Exception|Error)))\s*/i;
const EXCEPTION_NAME = /^\[?[\w.$]*(?:Error|Exception)(?::| \[|\]|$)/;
const PREAMBLE = /^(?:Exception in thread "[^"]*" |Uncaught )/;
const NOISE =
  /^(?:[[\]{},…]+$|goroutine \d+ .*:$|\[signal |Stack trace:$|--- End of |(?:Exception Group )?Traceback \(most recent|\.\.\. \d+ more)/;
/** Node.js prints an error's own properties after its stack. */
const CODE_PROPERTY = /^(?:code|status|statusCode|errcode|errorCode|responseCode): '?([\w.-]+)/;

const PYTHON_CHAIN = /^(?:The above exception was the direct cause|During handling of the above exception)/;
const PYTHON_GROUP_MARGIN = /^ *[|+](?: |$)/gm;
const PYTHON_GROUP_RULE = /^\+[-+]{6}/;

/** A bare type, and these words of a runtime, read the same wherever they are thrown. */
const VAGUE =
  /^[\w.$]+(?::|: null)?$|runtime error: |in nil map|No value present|OutOfBoundsException|(?:\/|division|divide) by zero|index out of range|'NoneType' object is not|Object reference not set|"<local\d+>" is null|Cannot read properties of/;

function bothEnds(text: string, length = LINE_LENGTH): string {
  return text.length > length ? `${text.slice(0, length / 2)} ${text.slice(-length / 2)}` : text;
}

function piecesOf(error: string, pattern: RegExp): string[] {
  const pieces: string[] = error.match(pattern) ?? [];
  if (pieces.length > MOST_PIECES) pieces.splice(MOST_PIECES / 2, pieces.length - MOST_PIECES);
  return pieces;
}

function indentOf(line: string): number {
  return line.search(/\S/);
}

/** Python prints a stack before its exception, the innermost frame last, and a cause before its effect. */
function pythonExceptions(error: string): Exception[] {
  const chain: Exception[][] = [[]];
  let stack = "";
  let current: Exception | undefined;
  let inGroup = false;
  const plain = error.includes("Exception Group") ? error.replace(PYTHON_GROUP_MARGIN, "") : error;
  for (const line of piecesOf(plain, PYTHON_PIECES)) {
    const text = bothEnds(line).trim();
    if (text.startsWith('File "')) [stack, current] = [line, undefined];
    else if (PYTHON_GROUP_RULE.test(text)) [inGroup, current] = [/\d/.test(text), undefined];
    else if (PYTHON_CHAIN.test(text) || NOISE.test(text)) {
      if (!inGroup && PYTHON_CHAIN.test(text)) chain.push([]);
      current = undefined;
    } else if (text === "" || isFrame(line)) continue;
    else if (current) current.message.push(text);
    else {
      current = { message: [text], frames: stack ? [stack] : [] };
      chain.at(-1)?.push(current);
      stack = "";
    }
  }
  return chain.reverse().flat();
}

function addCode({ message, frames }: Exception, line: string, text: string): void {
  const [property, value = ""] = CODE_PROPERTY.exec(text) ?? [];
  const own = frames[0] === undefined || indentOf(line) < indentOf(frames[0]);
  if (property && own && !message.some((said) => said.includes(value))) message.push(property.replace("'", ""));
}

/** Every other runtime prints an exception, its stack, and then what it wraps. */
function stackedExceptions(error: string): Exception[] {
  const lines = piecesOf(error, PIECES);
  // Node.js puts the source line and a caret above an uncaught error.
  if (lines.length > 3 && /^\s*\^+\s*$/.test(lines[2] ?? "") && /:\d+\s*$/.test(lines[0] ?? "")) lines.splice(0, 3);
  const exceptions: Exception[] = [];
  let current: Exception | undefined;
  let messageEnded = false;
  for (const [index, line] of lines.entries()) {
    if (current && isFrame(line, lines[index + 1])) {
      current.frames.push(line);
      messageEnded = true;
      continue;
    }
    const text = bothEnds(line).trim();
    if (text === "" || NOISE.test(text)) continue;
    const said = text.replace(NESTED, "");
    const follows = messageEnded && (EXCEPTION_NAME.test(text) || isFrame(lines[index + 1] ?? "", lines[index + 2]));
    if (!current || said !== text || follows) {
      current = { message: [], frames: [] };
      exceptions.push(current);
      messageEnded = false;
    }
    if (messageEnded) addCode(current, line, text);
    else if (said.startsWith("[") && said.endsWith("] {")) {
      // Node.js puts an error without a stack in brackets.
      current.message.push(said.slice(1, -3));
      messageEnded = true;
    } else if (said) current.message.push(said.replace(PREAMBLE, ""));
  }
  return exceptions;
}

/** What went wrong, the outermost exception first, without the stacks that say how the code got there. */
export function parseError(error: string): ErrorPart[] {
  const text = withoutXxlWrapping(bothEnds(error, TEXT_LENGTH));
  const python = text.includes('  File "') ? pythonExceptions(text) : [];
  const exceptions = python.length > 0 ? python : stackedExceptions(text);
  return exceptions
    .filter(({ message }) => message.length > 0)
    .map(({ message, frames }, index, all) => {
      const isWrapper = index < all.length - 1 && !message[0]?.includes(" ");
      const vague = frames.length > 0 && message.length === 1 && !isWrapper && VAGUE.test(message[0] ?? "");
      return { message, site: vague ? throwSite(frames) : undefined };
    });
}
