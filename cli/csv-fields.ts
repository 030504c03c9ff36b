import { NewMessage } from "../contract/messages.ts";
import { contentTypeOf } from "./message-lines.ts";
import { notice } from "./output.ts";
import { readTime } from "./time.ts";

type Fields = Record<string, unknown>;

const FIELDS = Object.keys(NewMessage.shape);
const NUMBER_FIELDS = ["delayMs", "delayLevel", "ttlMs", "maxRetries", "priority"];
const HEADER_COLUMN = /^headers?\.(.+)$/i;

/** The message field that a column names, however it is capitalised or spaced: "Routing key" is `routingKey`. */
export function fieldOf(column: string): string | undefined {
  const letters = column.replace(/[\s_-]/g, "").toLowerCase();
  return FIELDS.find((field) => field.toLowerCase() === letters);
}

/** Checks a header that names message fields, and returns a function from a row's cells to its message. */
export function fieldReader(columns: string[]): (cells: string[]) => Fields {
  const unknown = columns.filter((column) => !fieldOf(column) && !HEADER_COLUMN.test(column));
  if (unknown.length > 0) {
    throw new Error(
      `With a data column, each column must be a message field, and "${unknown.join('", "')}" is not. The fields are ` +
        `${FIELDS.join(", ")} and headers.NAME. To publish each row as a JSON body, add --row-as-body.`,
    );
  }
  const fields = columns.map((column) => fieldOf(column) ?? column);
  const twice = fields.find((field, index) => fields.indexOf(field) < index);
  if (twice) throw new Error(`Two columns name the field ${twice}.`);

  let saidZone = false;
  const readCell = (field: string, cell: string): unknown => {
    if (NUMBER_FIELDS.includes(field)) return readNumber(field, cell);
    if (field === "headers") return readJson(field, cell);
    if (field === "onlyGroups") return /^\s*\[/.test(cell) ? readJson(field, cell) : cell.trim().split(/\s*[,;]\s*/);
    if (/[kK]ey$/.test(field)) return readKey(field, cell.trim());
    if (field !== "deliverAt") return cell;
    const time = readTime(cell);
    if ("fault" in time) throw new Error(`deliverAt "${cell}" ${time.fault}.`);
    if (time.assumed && !saidZone) notice(`${time.assumed} So is every such time in the file.`);
    saidZone ||= time.assumed !== undefined;
    return time.iso;
  };

  return (cells) => {
    const filled = fields.map((field, index) => [field, cells[index] ?? ""] as const).filter(([, cell]) => cell !== "");
    const headers = filled.flatMap(([field, cell]) =>
      HEADER_COLUMN.test(field) ? [[HEADER_COLUMN.exec(field)?.[1], cell]] : [],
    );
    const message: Fields = Object.fromEntries(
      filled.filter(([field]) => !HEADER_COLUMN.test(field)).map(([field, cell]) => [field, readCell(field, cell)]),
    );
    if (message.data === undefined && message.dataBase64 === undefined) throw new Error("Its data cell is empty.");
    if (headers.length > 0) message.headers = { ...(message.headers as object), ...Object.fromEntries(headers) };
    if (typeof message.data === "string") message.contentType ??= contentTypeOf(message.data);
    return message;
  };
}

function readKey(field: string, cell: string): string | undefined {
  if (/^\d(?:[.,]\d+)?E\+\d+$/.test(cell))
    throw new Error(`${field} is ${cell}: a spreadsheet has rounded a long number. Format the column as text.`);
  return cell || undefined;
}

/** "1,000" and "1.000" are refused, because each is 1 in one country and 1000 in another. */
function readNumber(field: string, cell: string): number {
  const [, digits] = /^\s*\+?(\d+)(?:[.,]00?)?\s*$/.exec(cell.normalize("NFKC")) ?? [];
  if (digits === undefined)
    throw new Error(`${field} is "${cell}". Write a whole number in digits alone, such as 60000.`);
  return Number(digits);
}

function readJson(field: string, cell: string): unknown {
  try {
    return JSON.parse(cell);
  } catch {
    throw new Error(`${field} is not JSON.`);
  }
}
