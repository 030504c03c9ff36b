import type { GlassMQ, Handler } from "../../client/index.ts";
import type { Order } from "./orders.ts";

export const SHIPPING = "shipping";
export const SHIPPING_QUEUES = ["labels.eu", "labels.world", "tracking"];

const EXCHANGES = {
  parcels: { type: "topic" },
  labels: { type: "topic", arguments: { "alternate-exchange": "labels.other" } },
  "labels.other": { type: "fanout" },
};
const BINDINGS = [
  { source: "parcels", destination: "tracking", routingKey: "parcel.#" },
  { source: "parcels", destination: "labels", destinationType: "exchange", routingKey: "parcel.packed.*" },
  { source: "labels", destination: "labels.eu", routingKey: "#.eu" },
  { source: "labels.other", destination: "labels.world" },
];

/** The part of the shop that came from RabbitMQ. AMQP clients reach it as the virtual host `shipping`. */
export async function declareShipping(client: GlassMQ): Promise<void> {
  const put = (path: string, body: object): Promise<unknown> =>
    client.request("PUT", `/topics/${SHIPPING}/${path}`, body);
  for (const [name, exchange] of Object.entries(EXCHANGES)) await put(`exchanges/${name}`, exchange);
  for (const name of SHIPPING_QUEUES) await put(`queues/${name}`, {});
  for (const binding of BINDINGS) await put("bindings", binding);
}

export function announceParcel(client: GlassMQ, { orderNo, region }: Order): Promise<unknown> {
  const message = { data: { orderNo }, key: orderNo, exchange: "parcels", routingKey: `parcel.packed.${region}` };
  return client.request("POST", `/topics/${SHIPPING}/messages`, message);
}

export const shippingService: Handler<Order> = () => undefined;
