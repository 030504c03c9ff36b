import { fieldOf, fieldReader } from "./csv-fields.ts";
import { type Row, readRows } from "./csv-rows.ts";
import { checkedMessage, type MessageLine, MOST_FAULTS } from "./message-lines.ts";
import { notice, oneLine } from "./output.ts";

export interface CsvOptions {
  maxBodyBytes: number;
  delimiter?: string;
  rowAsBody?: boolean;
}

const EXPORT_COLUMNS = ["id", "topic", "group", "state", "publishedAt"];
const TITLE_HINT = "The first line must be the header: remove any title above it.";

/** The names of the columns, without the empty ones that spreadsheets leave at either side. */
function columnsOf({ cells }: Row): { names: string[]; first: number } {
  const all = cells.map((cell) => cell.trim());
  const first = all.findIndex(Boolean);
  const names = all.slice(first, all.findLastIndex(Boolean) + 1);
  if (EXPORT_COLUMNS.every((name) => names.includes(name)) && names.includes("dataBase64")) {
    throw new Error(
      "This is a CSV export, which changes cells to make them safe in a spreadsheet and so cannot be read back " +
        "exactly. Export JSON Lines instead (--format jsonl), and publish that.",
    );
  }
  if (names.includes("")) throw new Error(`Column ${first + names.indexOf("") + 1} has no name. ${TITLE_HINT}`);
  const seen = new Set<string>();
  const twice = names.find((name) => seen.has(name) || !seen.add(name));
  if (twice) throw new Error(`Two columns are called "${twice}".`);
  return { names, first };
}

/** Cells stay text, so that 007 keeps its zeros and a long number its digits. */
function bodyReader(names: string[]): (cells: string[]) => object {
  return (cells) => {
    const members = names.map((name, index) => `${JSON.stringify(name)}:${JSON.stringify(cells[index] ?? "")}`);
    return { data: `{${members.join()}}`, contentType: "application/json" };
  };
}

const shapeOf = (cell: string): string => cell.trim().replace(/\d+/g, "0");

/** Any first line passes for a header of a body's fields. In a file that has none, it would be a lost message. */
function checkIsHeader({ cells }: Row, next: Row | undefined): void {
  const value = cells.find((cell, index) => /\d/.test(cell) && shapeOf(cell) === shapeOf(next?.cells[index] ?? ""));
  if (value === undefined) return;
  throw new Error(
    `It looks like a row and not a header, as "${value}" is like the cell below it. Add a header line, such as "data" ` +
      "above one column of bodies. If it is the header, add --row-as-body.",
  );
}

function isTotal({ cells }: Row): boolean {
  const [label = "", ...sums] = cells.map((cell) => cell.trim()).filter(Boolean);
  return (
    /^(?:(?:grand )?totals?|sum|合计|总计)[:：]?$/i.test(label) &&
    sums.length > 0 &&
    sums.every((sum) => /\d/.test(sum))
  );
}

function atLine<Result>({ line }: Row, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`line ${line}: ${(error as Error).message}`);
  }
}

function messagesOf([header, ...rows]: Row[], { maxBodyBytes, rowAsBody }: CsvOptions): MessageLine[] {
  if (!header) return [];
  const { names, first } = atLine(header, () => columnsOf(header));
  const namesFields = !rowAsBody && names.some((name) => fieldOf(name)?.startsWith("data"));
  const assumesHeader = !namesFields && !rowAsBody;
  if (assumesHeader) atLine(header, () => checkIsHeader(header, rows[0]));
  const messageOf = atLine(header, () => (namesFields ? fieldReader(names) : bodyReader(names)));
  const jsonOf = ({ cells }: Row): string => {
    const end = first + names.length;
    const stray = cells.findIndex((cell, index) => (index < first || index >= end) && cell.trim() !== "");
    if (stray >= 0) {
      throw new Error(
        `Cell ${stray + 1} has no header. Put quotes around a cell that holds the delimiter. ${TITLE_HINT}`,
      );
    }
    const own = cells.slice(first, end);
    if (names.every((name, index) => own[index]?.trim() === name)) throw new Error("It repeats the header.");
    // A file that was cut off ends in a short row. A spreadsheet leaves out only cells that are empty.
    if (own.length < names.length && !namesFields) {
      throw new Error(`It has ${own.length} of the ${names.length} cells. Add the delimiters of its empty cells.`);
    }
    return checkedMessage(JSON.stringify(messageOf(own)), maxBodyBytes);
  };

  const last = rows.at(-1);
  if (last && isTotal(last)) {
    throw new Error(`line ${last.line}: It looks like a row of totals. Remove it, or if it is a message, move it up.`);
  }
  const lines: MessageLine[] = [];
  const faults: string[] = [];
  for (const row of rows) {
    try {
      lines.push({ number: row.line, json: atLine(row, () => jsonOf(row)), count: 1 });
    } catch (error) {
      if (faults.push((error as Error).message) === MOST_FAULTS) break;
    }
  }
  if (faults.length > 0) throw new Error(faults.join("\n"));
  if (assumesHeader)
    notice(`Line ${header.line} is read as a header. Each later row is a JSON body with ${oneLine(names.join(", "))}.`);
  return lines;
}

/** With a `data` column the header names message fields. Without one, each row becomes a JSON body. */
export function readCsvMessages(bytes: Buffer, options: CsvOptions): MessageLine[] {
  try {
    return messagesOf(readRows(bytes, options.delimiter), options);
  } catch (error) {
    throw new Error(`Nothing was published. The input was read as CSV.\n${(error as Error).message}`);
  }
}
