const POSIX_CLASSES: Record<string, string> = {
  alnum: "a-zA-Z0-9",
  alpha: "a-zA-Z",
  digit: "0-9",
  lower: "a-z",
  space: "\\s",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9a-fA-F",
};

const REWRITTEN: Record<string, string> = { "\\A": "^", "\\z": "$", "\\Z": "$", "(?P<": "(?<" };

/** Escaped letters that mean the same in both dialects. JavaScript takes most others for the letter itself. */
const SHARED_ESCAPE = /^\\([bBcdDfnrsStwWx]|[^a-zA-Z])$/;

const TOKEN = /\\Q(.*?)(?:\\E|$)|\\x\{|\\.|\[:(\^?\w+):\]|\(\?P<|\[\^?\]/gs;

/**
 * Rewrites a policy's pattern from RabbitMQ's dialect, PCRE, to JavaScript's. Returns nothing if it has a part that
 * JavaScript would accept, but read in another way.
 */
export function toJavaScriptPattern(pattern: string): string | undefined {
  let isUnderstood = true;
  const rewritten = pattern.replace(TOKEN, (token, quoted?: string, posixClass?: string) => {
    if (quoted !== undefined) return quoted.replace(/\W/g, "\\$&");
    // In PCRE a class is never empty, so its first bracket is a member.
    if (token === "[]" || token === "[^]") return token.replace("]", "\\]");
    if (posixClass && Object.hasOwn(POSIX_CLASSES, posixClass)) return POSIX_CLASSES[posixClass] as string;
    isUnderstood &&= token in REWRITTEN || SHARED_ESCAPE.test(token);
    return REWRITTEN[token] ?? token;
  });
  return isUnderstood ? rewritten : undefined;
}
