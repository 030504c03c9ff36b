import { GlassMQ } from "glassmq/client";

const PAYMENT_WINDOW_MS = 1000;
const mq = new GlassMQ();
const orders = new Map<string, "unpaid" | "paid" | "cancelled">();

async function place(orderNo: string): Promise<void> {
  // The timer comes first: a timer without its order is harmless, but an order without its timer would never end.
  // With orders in a database, write both in one transaction, as the outbox example does.
  await mq.publish("payment-timers", { key: orderNo, data: { orderNo }, delayMs: PAYMENT_WINDOW_MS });
  orders.set(orderNo, "unpaid");
}

async function pay(orderNo: string): Promise<void> {
  if (orders.get(orderNo) === "unpaid") orders.set(orderNo, "paid");
  await mq.cancel("payment-timers", orderNo);
}

await mq.subscribe<{ orderNo: string }>({ topic: "payment-timers", group: "order-service" }, ({ data }) => {
  // A cancel can come too late, and a timer can come twice: the order's own state decides.
  if (orders.get(data.orderNo) !== "unpaid") return;
  orders.set(data.orderNo, "cancelled");
  for (const [orderNo, state] of orders) console.log(`${orderNo} is ${state}`);
  void mq.close();
});

await place("SO-1");
await pay("SO-1");
await place("SO-2");
