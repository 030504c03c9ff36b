import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { dead, type Handler, type Publisher } from "../../client/index.ts";
import { between, chance, type Order, type OrderLine, SKUS } from "./orders.ts";

export const BAD_VERSION = "1.8.0";

/** Takes about as long as real work would: mostly near `typicalMs`, now and then several times that. */
function work(typicalMs: number): Promise<void> {
  return setTimeout(typicalMs * (0.5 + Math.random() ** 8 * 4 + Math.random() / 2));
}

/** An error as a deployed service would report it, with that service's frames and none from this machine. */
function failure(name: string, message: string, ...frames: string[]): Error {
  const stack = [`${name}: ${message}`, ...frames.map((frame) => `    at ${frame}`)].join("\n");
  return Object.assign(new Error(message), { name, stack });
}

const STOCK_HANDLER = "async onOrderPaid (stock-service/src/consumer.js:23:5)";
const stockLevels = new Map(SKUS.map((sku) => [sku, 500_000]));

/** The three faults of the bad release. Two are sure to strike the same order again, and so leave dead letters. */
function failAsBadRelease({ orderNo, region, customerId, address }: Order): void {
  if (address.zip === undefined) {
    const message = "Cannot read properties of undefined (reading 'slice')";
    const frames = [
      "nearestWarehouse (stock-service/src/routing.js:14:19)",
      "reserve (stock-service/src/reserve.js:41:17)",
    ];
    throw failure("TypeError", message, ...frames, STOCK_HANDLER);
  }
  if (region === "asia" && customerId % 10 === 0) {
    const message = `GET /warehouses/ap-2/slots?order=${orderNo} answered HTTP 404 (request ${randomUUID()})`;
    throw failure("WarehouseError", message, "findSlot (stock-service/src/warehouse.js:58:11)", STOCK_HANDLER);
  }
  if (chance(0.03)) {
    const message = `Lock wait timeout exceeded after ${between(3000, 3090)} ms reserving order ${orderNo}`;
    throw failure("DatabaseError", message, "async reserve (stock-service/src/reserve.js:52:3)", STOCK_HANDLER);
  }
}

function skusOf({ sku, parts = [] }: OrderLine): string[] {
  return sku ? [sku] : parts;
}

export function stockService(publisher: Publisher, version: string): Handler<Order> {
  return async ({ data: order }) => {
    await work(version === BAD_VERSION ? 45 : 20);
    if (version === BAD_VERSION) failAsBadRelease(order);
    const changes = order.lines.flatMap((line) =>
      skusOf(line).map((sku) => {
        const left = (stockLevels.get(sku) ?? 0) - line.quantity;
        stockLevels.set(sku, left);
        return publisher.publish("stock-levels", { key: sku, data: { sku, left, orderNo: order.orderNo } });
      }),
    );
    await Promise.all(changes);
  };
}

export const couponService: Handler<Order> = ({ data: order }) => work(order.coupon ? 15 : 3);

export const smsService: Handler<Order> = async ({ data: { phone, orderNo } }) => {
  await work(60);
  const frame = "send (sms-service/src/gateway.js:31:11)";
  if (!phone.startsWith("+")) return dead(failure("InvalidNumber", `Order ${orderNo} has no usable phone`, frame));
  if (chance(0.005)) throw failure("GatewayError", `SMS gateway answered HTTP 503 in ${between(80, 900)} ms`, frame);
};

/** Cancels an order whose timer ran out. The timers of paid orders were withdrawn, and never get here. */
export function orderService(publisher: Publisher): Handler<Order> {
  return async ({ data: order }) => {
    await work(8);
    const { orderNo, region } = order;
    await publisher.publish("orders", {
      data: order,
      key: orderNo,
      routingKey: `order.cancelled.${region}`,
      dedupKey: `cancelled:${orderNo}`,
    });
  };
}
