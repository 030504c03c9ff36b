import { NUMBER_DIGITS } from "./tracker.ts";

export const ROUTING_KEY = "order.paid";

export interface Fields {
  data: string;
  key: string;
  routingKey: string;
  headers: Record<string, string>;
}

/** What a real message carries beside its body. Its number is read backwards, so that keys do not arrive in order. */
export function fieldsOf(body: string): Fields {
  let digits = "";
  for (let index = NUMBER_DIGITS - 1; index >= 0; index--) digits += body[index];
  const headers = { tenant: `tenant-${digits.slice(0, 2)}`, source: "checkout" };
  return { data: body, key: `SO-${digits}`, routingKey: ROUTING_KEY, headers };
}
