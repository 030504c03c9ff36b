import type { Socket } from "node:net";
import type { ClientFacts } from "../../broker/queues/node/caller.ts";
import { LIMITS } from "../../contract/limits.ts";
import { ByteReader } from "../../domain/amqp/byte-reader.ts";
import { type FieldTable, readEntries } from "../../domain/amqp/field-table.ts";
import { tableFromJson, textOf } from "../../domain/amqp/field-values.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import manifest from "../../package.json" with { type: "json" };
import { AMQP_LIMITS } from "../socket/limits.ts";
import type { FieldsOf, Method } from "../wire/methods.ts";

const CAPABILITIES = [
  "authentication_failure_close",
  "basic.nack",
  "connection.blocked",
  "consumer_cancel_notify",
  "consumer_priorities",
  "direct_reply_to",
  "exchange_exchange_bindings",
  "per_consumer_qos",
  "publisher_confirms",
];

export const START: FieldsOf<"connection.start"> = {
  major: 0,
  minor: 9,
  serverProperties: tableFromJson({
    capabilities: Object.fromEntries(CAPABILITIES.map((name) => [name, true])),
    cluster_name: "glassmq",
    copyright: "GlassMQ is under the MIT license.",
    information: manifest.description,
    platform: "Node.js",
    product: "GlassMQ",
    version: manifest.version,
  }),
  mechanisms: Buffer.from("PLAIN AMQPLAIN"),
  locales: Buffer.from("en_US"),
};

export const TUNE: FieldsOf<"connection.tune"> = {
  channelMax: AMQP_LIMITS.channelMax,
  frameMax: AMQP_LIMITS.frameMax,
  heartbeat: AMQP_LIMITS.heartbeatSeconds,
};

export function hasCapability(clientProperties: FieldTable, name: string): boolean {
  const capabilities = clientProperties.get("capabilities");
  return capabilities?.type === "table" && capabilities.value.get(name)?.value === true;
}

/** The user name is only a label. The password is an API token. */
export function readCredentials({ mechanism, response }: Method<"connection.start-ok">): {
  user: string;
  token: string;
} {
  if (mechanism === "PLAIN") {
    const [, user = "", token = ""] = response.toString().split("\0");
    return { user, token };
  }
  if (mechanism !== "AMQPLAIN") {
    throw new Refusal("COMMAND_INVALID", `unknown authentication mechanism '${mechanism}'; use PLAIN or AMQPLAIN`);
  }
  const table = readEntries(new ByteReader(response));
  return { user: textOf(table.get("LOGIN")) ?? "", token: textOf(table.get("PASSWORD")) ?? "" };
}

export function loginRefused(mechanism: string): Refusal {
  const cure = "The password must be an API token that is not revoked or expired.";
  return new Refusal("ACCESS_REFUSED", `Login was refused using authentication mechanism ${mechanism}. ${cure}`);
}

/** 0 asks for no limit, and gets the offer. */
export function agreedLimit(name: "frame_max" | "channel_max", asked: number): number {
  const [least, most] = name === "frame_max" ? [AMQP_LIMITS.frameMin, TUNE.frameMax] : [1, TUNE.channelMax];
  if (asked === 0) return most;
  if (asked >= least && asked <= most) return asked;
  const fault =
    asked < least
      ? `lower than the minimum allowed value (${least})`
      : `higher than the maximum allowed value (${most})`;
  throw new Refusal("NOT_ALLOWED", `negotiated ${name} = ${asked} is ${fault}`);
}

/** A consumer's version is stored in a column that is measured in bytes. */
function cutToFit(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(LIMITS.keyBytes));
  return text.slice(0, read);
}

export function clientFacts(properties: FieldTable, user: string, socket: Socket): ClientFacts {
  const host = socket.remoteAddress?.replace(/^::ffff:/, "") ?? "";
  const address = `${host.includes(":") ? `[${host}]` : host}:${socket.remotePort}`;
  const text = (name: string): string | null => textOf(properties.get(name))?.slice(0, 200).toWellFormed() || null;
  const version = text("app_version");
  const library = [text("product"), text("version")].filter(Boolean).join(" ") || null;
  return {
    user,
    address,
    tls: "encrypted" in socket,
    library,
    name: text("connection_name"),
    version: version && cutToFit(version),
  };
}
