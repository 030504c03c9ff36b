import { InvalidArgumentError, Option } from "commander";
import type { NewMessageInput } from "../contract/messages.ts";
import { durationMs, time, wholeNumber } from "./arguments.ts";
import { contentTypeOf } from "./message-lines.ts";

type SameName = "key" | "routingKey" | "orderKey" | "dedupKey" | "fairKey" | "priority" | "contentType" | "deliverAt";

export interface FieldFlags extends Pick<NewMessageInput, SameName> {
  header?: Record<string, string>;
  delay?: number;
  ttl?: number;
}

function withHeader(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("It must be name=value.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`The header ${name} is given twice.`);
  return { ...earlier, [name]: value };
}

export function timeOptions(): Option[] {
  return [
    new Option("--delay <duration>", "such as 30s or 15m").argParser(durationMs),
    new Option("--deliver-at <time>", "such as 2030-01-31 09:00").argParser(time).conflicts("delay"),
  ];
}

/** The flags that give the fields of one message. */
export function fieldOptions(): Option[] {
  return [
    new Option("--key <key>", "what people search by"),
    new Option("--routing-key <key>", "matched by group filters"),
    new Option("--order-key <key>", "messages that share it are handled in order"),
    new Option("--dedup-key <key>", "a second message with it is not stored"),
    new Option("--priority <number>", "0 (the default) to 255; higher goes first").argParser(wholeNumber),
    new Option("--fair-key <key>", "such as a tenant; a group hands out these keys round-robin"),
    new Option("--content-type <type>", "default application/json if the body is a JSON object or array"),
    new Option("--header <name=value>", "may be repeated").argParser(withHeader),
    ...timeOptions(),
    new Option("--ttl <duration>", "how long it may wait").argParser(durationMs),
  ];
}

export function messageOf(data: string, flags: FieldFlags): NewMessageInput {
  const {
    key,
    routingKey,
    orderKey,
    dedupKey,
    fairKey,
    priority,
    deliverAt,
    contentType = contentTypeOf(data),
  } = flags;
  const renamed = { headers: flags.header, delayMs: flags.delay, ttlMs: flags.ttl };
  return { data, contentType, key, routingKey, orderKey, dedupKey, fairKey, priority, deliverAt, ...renamed };
}
