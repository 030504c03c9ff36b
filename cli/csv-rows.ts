import { CsvError, parse } from "csv-parse/sync";

export interface Row {
  /** Where it starts, from 1, as an editor counts. */
  line: number;
  cells: string[];
}

const DELIMITERS = [",", ";", "\t", "|"];
/** Excel reads and some programs write this first line, which names the delimiter. */
const DELIMITER_LINE = /^"?sep=(.)"?[ \t]*(?=[\r\n])/i;
const LINE_BREAK = /\r\n|\r|\n/g;

/** The delimiters that occur most often outside quotes in the first line that has any text. */
export function delimitersOf(text: string): string[] {
  const [header = ""] = /^.*\S.*$/m.exec(text.slice(0, 65_536).replace(/"[^"]*"/g, "_")) ?? [];
  const times = (delimiter: string): number => header.split(delimiter).length - 1;
  const most = Math.max(1, ...DELIMITERS.map(times));
  return DELIMITERS.filter((delimiter) => times(delimiter) === most);
}

function delimiterOf(text: string): string | undefined {
  const found = delimitersOf(text);
  // No column's name holds a tab.
  if (found.includes("\t")) return "\t";
  if (found.length < 2) return found[0];
  throw new Error(`Its header has as many "${found.join('" as "')}". Say which separates the cells, with --delimiter.`);
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error('It is not UTF-8. Save it as "CSV UTF-8".');
  }
}

/** The rows that are not empty. */
export function readRows(bytes: Buffer, givenDelimiter: string | undefined): Row[] {
  const whole = decode(bytes);
  const text = whole.replace(DELIMITER_LINE, "");
  const found = givenDelimiter?.replace(/^(\\t|tab)$/, "\t") ?? DELIMITER_LINE.exec(whole)?.[1] ?? delimiterOf(text);
  const delimiter = found ?? ",";
  const rows: Row[] = [];
  let line = 1;
  const unclosed = (): Error =>
    new Error(`line ${line}: A quoted cell is not closed where it ends. Inside quotes, write a quote as "".`);
  const keep = (cells: string[], { raw = "" }: { raw?: string }): null => {
    // Stray quotes are let through, as in 5" disk. But one that opens a cell must not take in the rows after it.
    if (cells.some((cell) => /[\r\n]/.test(cell) && !raw.includes(`"${cell.replaceAll('"', '""')}"`))) throw unclosed();
    if (cells.some((cell) => cell.trim() !== "")) rows.push({ line, cells });
    line += 1 + (cells.join().match(LINE_BREAK)?.length ?? 0);
    return null;
  };
  try {
    parse(text, {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      // Spaces are part of a cell, unless the header shows that they only pad the columns.
      trim: /^.*\S.*$/m.exec(text)?.[0].includes(`${delimiter} `),
      raw: true,
      on_record: (row, context) => keep((row as unknown as { record: string[] }).record, context),
    });
  } catch (error) {
    throw error instanceof CsvError ? unclosed() : error;
  }
  if (found === undefined) checkSingleColumn(rows);
  return rows;
}

/** A title above a table would otherwise be read as the header of its only column. */
function checkSingleColumn([header, ...rows]: Row[]): void {
  const shared = DELIMITERS.slice(1).find(
    (each) => rows.length > 1 && rows.every(({ cells }) => cells[0]?.includes(each)),
  );
  if (!header || !shared || /^data$/i.test(header.cells[0] ?? "")) return;
  const cure = 'If it is a title, remove it. If the file has one column, add --delimiter ",".';
  throw new Error(`line ${header.line}: It has one cell, but all other lines have ${JSON.stringify(shared)}. ${cure}`);
}
