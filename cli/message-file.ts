import { type CsvOptions, readCsvMessages } from "./csv-messages.ts";
import { delimitersOf } from "./csv-rows.ts";
import { type MessageLine, readMessageLines } from "./message-lines.ts";

export interface FileOptions extends CsvOptions {
  file?: string;
  format?: "jsonl" | "csv";
}

function isCsv(bytes: Buffer, { file = "", format, delimiter, rowAsBody }: FileOptions): boolean {
  if (format) return format === "csv";
  const start = bytes.toString("utf8", 0, 65_536).trimStart();
  // Earlier releases of `export` wrote JSON Lines to a file of any name.
  if (start.startsWith("{") || /\.(jsonl?|ndjson)$/i.test(file)) return false;
  if (delimiter || rowAsBody || /\.[ct]sv$/i.test(file)) return true;
  return !start.startsWith("[") && (delimitersOf(start).length > 0 || /^"?data"?\s*[\r\n]/i.test(start));
}

/** Reads all messages of a file. Throws, naming the bad lines, unless every one is good. */
export function readMessageFile(bytes: Buffer, options: FileOptions): MessageLine[] {
  if (bytes.toString("latin1", 0, 4) === "PK\x03\x04") {
    throw new Error('Nothing was published. This is a workbook or a ZIP file. Save the sheet as "CSV UTF-8".');
  }
  return isCsv(bytes, options) ? readCsvMessages(bytes, options) : readMessageLines(bytes, options.maxBodyBytes);
}
