import type { NewMessage } from "../ground/interfaces.ts";

const NUMERIC_FIELDS = ["delayMs", "deliverAt", "delayLevel", "ttlMs", "maxRetries", "priority"] as const;
const OPAQUE_TYPES = [Promise, Map, Set, Blob];

/** A message in the form of the HTTP API. */
export type WireMessage = Omit<NewMessage, "data"> & { data?: unknown; dataBase64?: string };

/** Refuses NaN and invalid dates, and rounds fractions of a millisecond up. */
export function withSoundNumbers<Fields extends Pick<NewMessage, (typeof NUMERIC_FIELDS)[number]>>(
  given: Fields,
): Fields {
  let fields = given;
  for (const name of NUMERIC_FIELDS) {
    const value = given[name];
    if (value == null || typeof value === "string") continue;
    // JSON would turn these into null, which means "left out": a delayed message would be delivered at once.
    if (!Number.isFinite(Number(value))) throw new TypeError(`${name} is ${String(value)}.`);
    if (name.endsWith("Ms") && !Number.isInteger(value)) fields = { ...fields, [name]: Math.ceil(Number(value)) };
  }
  return fields;
}

export function toWire(given: NewMessage): WireMessage {
  if (given?.data == null) throw new TypeError('A message needs data, as in publish("orders", { data: order }).');
  const message = withSoundNumbers(given);
  const { data } = message;
  if (typeof data !== "object") return message;
  const opaque = OPAQUE_TYPES.find((type) => data instanceof type && !("toJSON" in data));
  if (opaque) throw new TypeError(`data is a ${opaque.name}, which JSON would store as {}. Await or convert it first.`);
  const view = data instanceof ArrayBuffer ? new Uint8Array(data) : data;
  if (!ArrayBuffer.isView(view)) return message;
  const dataBase64 = Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString("base64");
  return { ...message, data: undefined, dataBase64 };
}
