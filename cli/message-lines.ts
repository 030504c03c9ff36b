import { parseTree } from "jsonc-parser";
import { EXPORT_ONLY_FIELDS } from "../contract/look/deliveries.ts";
import { readPublishBody } from "../contract/publish-body.ts";
import { count } from "./output.ts";

export interface MessageLine {
  /** From 1, as an editor counts. */
  number: number;
  json: string;
  count: 1;
}

/** What `export` and `consume --json` write beside the message itself. */
const NOT_PUBLISHED: readonly string[] = [...EXPORT_ONLY_FIELDS, "group", "attempt", "generation", "leaseExpiresAt"];
const LINE_FEED = 0x0a;
export const MOST_FAULTS = 10;
const decoder = new TextDecoder("utf-8", { fatal: true });

/** Reads JSON Lines of messages to the end. Throws, naming the bad lines, unless every one is good. */
export function readMessageLines(bytes: Buffer, maxBodyBytes: number): MessageLine[] {
  const lines: MessageLine[] = [];
  const faults: string[] = [];
  for (let start = 0, number = 1; start < bytes.length && faults.length < MOST_FAULTS; number++) {
    const found = bytes.indexOf(LINE_FEED, start);
    const end = found === -1 ? bytes.length : found;
    try {
      const text = textOf(bytes.subarray(start, end));
      if (text) lines.push({ number, json: messageJson(text, maxBodyBytes), count: 1 });
    } catch (error) {
      faults.push(`line ${number}: ${(error as Error).message}`);
    }
    start = end + 1;
  }
  if (faults.length === 0) return lines;
  throw new Error(
    `Nothing was published. Each line must be one message, such as {"data": "hello"}.\n${faults.join("\n")}`,
  );
}

function textOf(line: Buffer): string {
  try {
    return decoder.decode(line).trim();
  } catch {
    throw new Error("It is not UTF-8. Save the file as UTF-8.");
  }
}

function messageJson(text: string, maxBodyBytes: number): string {
  const fields = parse(text);
  if ("messages" in fields) throw new Error('It is a batch. Put each of its "messages" on a line of its own.');
  // Elsewhere an "id" or a "topic" is a mistake, which must not be dropped in silence.
  return checkedMessage("id" in fields && "publishedAt" in fields ? without(text, NOT_PUBLISHED) : text, maxBodyBytes);
}

/** Returns the JSON of one message, or throws what the broker would say to it. */
export function checkedMessage(json: string, maxBodyBytes: number): string {
  const [{ data, dataBase64 } = {}] = readPublishBody(json).messages;
  const size = dataBase64 == null ? Buffer.byteLength(data as string) : Buffer.byteLength(dataBase64, "base64");
  if (size <= maxBodyBytes) return json;
  throw new Error(`The body has ${count(size)} bytes, over the limit of ${count(maxBodyBytes)} (--max-body-bytes).`);
}

/** A body that is a JSON object or array is published as JSON, unless another content type is given. */
export function contentTypeOf(body: string): string | undefined {
  try {
    return JSON.parse(body) instanceof Object ? "application/json" : undefined;
  } catch {
    return undefined;
  }
}

function parse(text: string): object {
  if (text.startsWith("[")) throw new Error("It is an array. jq -c '.[]' puts each entry on a line of its own.");
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    if (text.includes("\r")) throw new Error("Its lines end in CR alone. Save the file with LF or CRLF.");
    throw new Error(`It is not JSON: ${(error as Error).message}.`);
  }
  if (typeof value === "object" && value !== null) return value;
  throw new Error("It is not a JSON object.");
}

/** Cuts the text itself, since parsing and printing would round long numbers. */
function without(json: string, names: readonly string[]): string {
  const kept = (parseTree(json)?.children ?? []).filter((member) => !names.includes(member.children?.[0]?.value));
  return `{${kept.map(({ offset, length }) => json.slice(offset, offset + length)).join()}}`;
}
