/** Deeper levels of a body are not searched. */
export const MOST_LEVELS = 64;

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][-+.\deE]*/g;
const LONG_INTEGER = /^-?\d{16,100}$/;
const MARK = "\0";

function withLongIntegers(source: string): unknown {
  const marked = source.replace(STRING_OR_NUMBER, (token) =>
    LONG_INTEGER.test(token) ? JSON.stringify(MARK + token) : token,
  );
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) && LONG_INTEGER.test(value.slice(1))
      ? BigInt(value.slice(1))
      : value,
  );
}

/** The value of a JSON body, in which an integer that a number could round is a bigint. Any other body is its text. */
export function parseBody(body: string | Buffer): unknown {
  const source = body.toString().replace(/^\ufeff/, "");
  try {
    const value: unknown = JSON.parse(source);
    return /(?<![\d."])\d{16}/.test(source) ? withLongIntegers(source) : value;
  } catch {
    return source;
  }
}
