type Table = Record<string, unknown>;

/** `1`, `true` and `"1"` are read as JSON, since a headers exchange tells them apart. Anything else is text. */
function readValue(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    // 007 is no JSON, and 1.10 or a long id would lose digits.
    return typeof value === "number" && String(value) !== text ? text : value;
  } catch {
    return text;
  }
}

function writeValue(value: unknown): string {
  const isPlain = typeof value === "string" && value !== "" && readValue(value) === value && !/^\s|\s$|\n/.test(value);
  return isPlain ? value : JSON.stringify(value);
}

const LINE = /^\s*("(?:[^"\\]|\\.)*"|[^:：=]+?)\s*[:：=]\s*(.*?)\s*$/;

/** Reads lines of `name: value`. Returns the first line that is none, if there is one. */
export function readArgumentLines(text: string): { table: Table; badLine?: string } {
  const entries: [string, unknown][] = [];
  for (const line of text.split(/\r?\n/).filter((one) => one.trim() !== "")) {
    const [, name, value = ""] = LINE.exec(line) ?? [];
    if (name === undefined) return { table: {}, badLine: line };
    entries.push([name.startsWith('"') ? String(readValue(name)) : name, readValue(value)]);
  }
  return { table: Object.fromEntries(entries) };
}

export function argumentLines(table: Table): string[] {
  return Object.entries(table).map(
    ([name, value]) => `${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}: ${writeValue(value)}`,
  );
}
