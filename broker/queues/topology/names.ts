import { randomBytes } from "node:crypto";
import { AmqpName } from "../../../contract/amqp.ts";
import { Refusal } from "../../../domain/amqp/refusal.ts";

/** A client consumes from this name, and puts it in `reply-to`. It stands for a queue of the channel's own. */
export const DIRECT_REPLY_TO = "amq.rabbitmq.reply-to";

export function generatedName(prefix: "amq.gen-" | "amq.ctag-" | `${typeof DIRECT_REPLY_TO}.`): string {
  return prefix + randomBytes(16).toString("base64url");
}

export function isReplyQueue(name: string): boolean {
  return name.startsWith(`${DIRECT_REPLY_TO}.`);
}

export function checkNewName(kind: "queue" | "exchange", name: string): void {
  if (name.startsWith("amq.")) {
    throw new Refusal("ACCESS_REFUSED", `${kind} name '${name}' contains reserved prefix 'amq.*'; choose another name`);
  }
  if (!AmqpName.safeParse(name).success) {
    throw new Refusal("PRECONDITION_FAILED", `${kind} name '${name}' cannot be part of a URL; choose another name`);
  }
}

export function checkNotDefault(exchange: string): void {
  if (exchange === "") throw new Refusal("ACCESS_REFUSED", "operation not permitted on the default exchange");
}
