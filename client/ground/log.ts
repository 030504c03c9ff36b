import { isError, messageOf } from "./error-text.ts";
import type { Log, Message } from "./interfaces.ts";

function writeLine(fields: object, text: string): void {
  process.stderr.write(`glassmq: ${text} ${JSON.stringify(fields)}\n`);
}

export const STDERR_LOG: Log = { info: writeLine, warn: writeLine, error: writeLine };
export const SILENT_LOG: Log = { info() {}, warn() {}, error() {} };

export function withFields(log: Log, fixed: object): Log {
  return {
    info: (fields, text) => log.info({ ...fixed, ...fields }, text),
    warn: (fields, text) => log.warn({ ...fixed, ...fields }, text),
    error: (fields, text) => log.error({ ...fixed, ...fields }, text),
  };
}

export function messageLog(log: Log, { id, key }: Pick<Message, "id" | "key">): Log {
  return withFields(log, { messageId: id, key });
}

/** Only the first line: Drizzle puts a query's parameters, and so perhaps a body, on the second. */
export function firstLine(error: unknown): string {
  const text = isError(error) ? messageOf(error) || error.name : String(error);
  return text.slice(0, 300).split("\n", 1)[0] ?? "";
}
