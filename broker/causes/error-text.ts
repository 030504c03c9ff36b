/** The parts of an error's text that say what went wrong, without the stack that says how the code got there. */
export interface ErrorParts {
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
export function errorParts(error: string): ErrorParts {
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

/** One line for lists and alerts. */
export function errorTitle(error: string): string {
  return (errorParts(error).message[0] ?? "").slice(0, 300).toWellFormed();
}
