/** A line of a stack as Node.js, Java, .NET, Python, Go, PHP or Ruby prints it. */
const FRAME =
  /^\s+at \S|^at [\w$.<>/]+ ?\(|^\s+File ".*", line \d|^\t\S+\.(?:go|s):\d|^\s*\.\.\. \d+ (?:more|common|lines)|^#\d+ \S|^\s*(?:from )?\S+\.rb:\d+:in [`'][^']*'$/;
const GO_FILE = /^\t\S+\.(?:go|s):\d/;

const MOST_FRAMES = 40;
const FRAME_LENGTH = 400;

const LIBRARY =
  /at (?:\S*\/)?(?:javax?|jdk|sun|kotlin|scala|System|com\.google\.common|org\.apache\.commons|org\.springframework\.util)\.|node:|node_modules|\(<anonymous>\)|-packages[/\\]|[/\\]lib[/\\]python|^runtime[./]|^\t\S+:\d|^\s*\.\.\. /;

/** Go prints a frame on two lines, and only the second is sure to be one. */
export function isFrame(line: string, next = ""): boolean {
  return FRAME.test(line) || (next.startsWith("\t") && GO_FILE.test(next));
}

/** Leaves out what a release changes: line numbers and folders. Go's arguments go too. */
function nameOf(frame: string): string {
  const python = /File "(?:.*[/\\])?(.*)", line \d+, in (\S+)(?:\s+(.*))?/.exec(frame);
  if (python) return `${python[2]} (${python[1]})${python[3] ? `: ${python[3]}` : ""}`;
  if (!/^\s*at /.test(frame)) return frame.replace(/\([^()]*\)$/, "").trim();
  return frame
    .replace(/^\s*at (?:async )?|:(?:line )?\d+|[ ,{]+$/g, "")
    .replace(/(?<=^|[ (])[^ (]*[/\\]/g, "")
    .replace(/(?<! )\(.*/, "");
}

/** The frames of a printed stack, the innermost first. */
function framesOf(stack: string): string[] {
  if (/^ +File "/.test(stack)) return stack.split(/\n(?= +File ")/).reverse();
  const lines = stack.split("\n", MOST_FRAMES).filter(Boolean);
  // Above a Go panic are the frames of the code that recovered from it.
  return lines.slice(lines.findLastIndex((line) => line.startsWith("panic(")) + 1);
}

/** The innermost frame of the application's own code. */
export function throwSite(printed: readonly string[]): string | undefined {
  const frames = framesOf(printed.join("\n")).map((frame) => frame.slice(0, FRAME_LENGTH));
  const frame = frames.find((one) => !LIBRARY.test(one)) ?? frames[0];
  return frame && nameOf(frame.trimEnd());
}
