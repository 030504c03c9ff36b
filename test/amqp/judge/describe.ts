import { createHash } from "node:crypto";
import type { Field } from "../../../domain/amqp/field-table.ts";
import type { Received } from "../raw-client.ts";

/**
 * GlassMQ adds the cure after a semicolon, and says in words what RabbitMQ says in Erlang terms after a colon.
 * The texts of errors in framing and login are its own.
 */
function comparedText(code: number, text: string): string {
  if (code === 501 || code === 502 || /^UNEXPECTED_FRAME - (type|a frame)/.test(text)) return text.split(" ")[0]!;
  const [start] =
    /^.*?(invalid arg .* in vhost '[^']*'|invalid expiration '.*?'|invalid message|Invalid x-match|Login was refused using authentication mechanism \w+|resource_locked)/.exec(
      text,
    ) ?? [text];
  return start.replace(/(; |\. It could).*/, "");
}

function describeBytes(bytes: Buffer): string {
  if (bytes.length > 60) return `${bytes.length}B#${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}`;
  return /^[ -~]*$/.test(bytes.toString("latin1")) ? `'${bytes}'` : `0x${bytes.toString("hex")}`;
}

function describeField(field: Field, name = ""): string {
  if (field.type === "table") return describeValue(field.value);
  if (field.type === "array") return `[${field.value.map((item) => describeField(item))}]`;
  if (field.type === "longstr") return describeBytes(field.value);
  return `${field.type}:${name === "time" ? "*" : describeValue(field.value)}`;
}

function describeValue(value: any): string {
  if (Buffer.isBuffer(value)) return describeBytes(value);
  if (value instanceof Map)
    return `{${[...value].map(([name, field]) => `${name}=${describeField(field, name)}`).sort()}}`;
  if (typeof value === "object" && value !== null) return `{${describeFields(value)}}`;
  return String(value);
}

function describeFields(fields: object): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== false && value !== "" && value !== undefined)
    .map(([name, value]) => (value === true ? name : `${name}=${describeValue(value)}`))
    .join(" ");
}

/** One line for what a client saw, without the names and times that a server makes up. */
export function describe({ name, channel, size, reserved, ...fields }: Received): string {
  if (fields.replyText) fields.replyText = comparedText(fields.replyCode, fields.replyText);
  if (fields.properties && Object.keys(fields.properties).length === 0) fields.properties = undefined;
  return `${name} ${describeFields(fields)}`
    .trim()
    .replaceAll("\0", "\\0")
    .replace(/(amq\.gen-|amq\.ctag-)[\w-]{22}/g, "$1*")
    .replace(/(amq\.rabbitmq\.reply-to\.)[\w+/=.-]+/g, "$1*")
    .replace(/judge-[0-9a-f]+/g, "VHOST");
}
