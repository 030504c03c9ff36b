import { type Delivery, idempotent, type Subscriber, type Subscription } from "glassmq/client";
import type { Pool } from "mysql2/promise";
import type { Order } from "./tables.ts";

/** A message may come twice. The stock still goes down once for each order. */
export function startStockService(subscriber: Subscriber, database: Pool): Promise<Subscription> {
  const deduct = idempotent({ database, key: ({ data }: Delivery<Order>) => data.orderNo }, async ({ data }, tx) => {
    await tx.query("INSERT INTO stock_moves (order_no, quantity) VALUES (?, ?)", [data.orderNo, -data.quantity]);
    await tx.query("UPDATE stock SET quantity = quantity - ? WHERE sku = ?", [data.quantity, data.sku]);
  });
  return subscriber.subscribe({ topic: "orders-placed", group: "stock-service" }, deduct);
}
