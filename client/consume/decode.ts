import type { DecodeOptions, Message, SchemaIssue } from "../ground/interfaces.ts";
import { dead } from "./verdict.ts";

/** A message as the HTTP API returns it. */
export type StoredMessage = Omit<Message, "data" | "text"> & { data?: string; dataBase64?: string };

const JSON_TYPE = /^\s*[^;]*[/+]json\s*(;|$)/i;

export function storedBody({ data, dataBase64 = "" }: StoredMessage): string | Uint8Array {
  return data ?? Buffer.from(dataBase64, "base64");
}

/** The message as a handler sees it. Throws `dead` when its body can never be read. */
export function decode<Stored extends StoredMessage>(stored: Stored, raw?: boolean): Omit<Stored, "data"> & Message {
  const text = stored.data;
  const isJson = !raw && text !== undefined && stored.contentType !== undefined && JSON_TYPE.test(stored.contentType);
  return { ...stored, text, data: isJson ? parse(text) : storedBody(stored) };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the body, and this one is logged.
    throw dead("The content type says JSON, but the body is not JSON.");
  }
}

export async function validate<Data>(data: unknown, { schema }: DecodeOptions<Data>): Promise<Data> {
  if (!schema) return data as Data;
  const result = await schema["~standard"].validate(data);
  if (!result.issues) return result.value;
  throw dead(`The body does not fit the schema: ${result.issues.slice(0, 5).map(describe).join("; ")}`);
}

function describe({ path = [], message }: SchemaIssue): string {
  const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
  return place ? `${place}: ${message}` : message;
}
