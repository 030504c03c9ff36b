/** Shows control characters as escapes, so that a body or an error cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Prints the value as one line of JSON, or else the text for people. */
export function report({ json }: { json?: boolean }, value: unknown, text: string): void {
  if (json) process.stdout.write(`${JSON.stringify(value)}\n`);
  else print(text);
}

/** Says on standard error how something was understood. */
export function notice(text: string): void {
  process.stderr.write(`${process.argv.includes("--json") ? JSON.stringify({ notice: text }) : printable(text)}\n`);
}

export function count(number: number): string {
  return number.toLocaleString("en-US");
}

export function counted(number: number, one: string, many = `${one}s`): string {
  return `${count(number)} ${number === 1 ? one : many}`;
}

export function oneLine(text: string, most = 100): string {
  const [line = ""] = text.trimStart().split(/\r?\n/, 1);
  return line.length > most ? `${line.slice(0, most - 1).toWellFormed()}…` : line;
}

const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/gu;

function width(text: string): number {
  return text.length + (text.match(WIDE)?.length ?? 0);
}

/** Aligned columns: numbers to the right, text to the left. */
export function table(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "number" ? count(cell) : cell)));
  const columns = (rows[0] ?? []).map((_, column) => ({
    size: cells.reduce((widest, row) => Math.max(widest, width(row[column] ?? "")), 0),
    numeric: rows.some((row) => typeof row[column] === "number"),
  }));
  const line = (row: string[]): string[] =>
    columns.map(({ size, numeric }, column) => {
      const cell = row[column] ?? "";
      const padding = " ".repeat(size - width(cell));
      return numeric ? padding + cell : cell + padding;
    });
  return cells.map((row) => line(row).join("  ").trimEnd()).join("\n");
}

/** Progress on standard error: one line that is rewritten in a terminal, and a line every few seconds in a log. */
export class Progress {
  #shownAt = performance.now();

  show(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
    else if (performance.now() - this.#shownAt > 2000) {
      this.#shownAt = performance.now();
      process.stderr.write(`${text}\n`);
    }
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}
