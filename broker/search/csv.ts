import type { CastingContext } from "csv-stringify";
import { stringify } from "csv-stringify/sync";
import type { ExportedMessage } from "../../contract/look/deliveries.ts";

const CSV_COLUMNS = [
  ...["id", "topic", "group", "state", "archived", "attempts", "deadReason", "key", "routingKey", "orderKey"],
  ...[
    "publishedAt",
    "lastAttemptAt",
    "consumer",
    "version",
    "lastError",
    "contentType",
    "headers",
    "data",
    "dataBase64",
    "priority",
    "fairKey",
  ],
];

/** A spreadsheet runs a cell that starts like a formula, also after blanks, and drops a leading apostrophe. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r\n']/;
/** A number that a spreadsheet shows, and saves again, exactly as it is written. */
const PLAIN_NUMBER = /^(?=.{1,11}$)(?:0|[1-9]\d*)(?:\.\d*[1-9])?$/;
/** What a spreadsheet takes for a number, an amount, a date or a time, once the words of those are taken out. */
const NUMERIC = /^[\s\d.,:/%()+\p{Sc}-]*$/u;
const NUMERIC_WORDS =
  /(?<=\d)e(?=[-+]?\d)|[ap]m$|[年月日]|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?/gi;

function isConverted(cell: string): boolean {
  if (/^(?:true|false|#[A-Z/0]+[!?]?)$/i.test(cell)) return true;
  const text = cell.length > 400 ? cell : cell.normalize("NFKC");
  return /\d/.test(text) && !PLAIN_NUMBER.test(cell) && NUMERIC.test(text.replace(NUMERIC_WORDS, ""));
}

function asText(cell: string): string {
  return FORMULA.test(cell) || isConverted(cell) ? `'${cell}` : cell;
}

export async function* asCsv(batches: AsyncIterable<ExportedMessage[]>): AsyncGenerator<string> {
  const options = {
    columns: CSV_COLUMNS,
    record_delimiter: "windows",
    // Where the list separator is a semicolon, an unquoted cell would be split there.
    quoted_string: true,
    cast: {
      string: (cell: string, { column }: CastingContext) => (column === "id" ? cell : asText(cell)),
      boolean: String,
    },
  } as const;
  // Without the mark, Excel takes the file for a legacy encoding.
  yield `\ufeff${CSV_COLUMNS.join(",")}\r\n`;
  for await (const messages of batches) {
    for (const { deliveries, ...message } of messages) {
      for (const delivery of deliveries.length > 0 ? deliveries : [{}])
        yield stringify([{ ...message, ...delivery }], options);
    }
    yield "";
  }
}
