import { enqueue } from "glassmq/client";
import type { Pool } from "mysql2/promise";
import type { Order } from "./tables.ts";

/** The order and its message commit together, or neither does. This service never talks to the broker. */
export async function placeOrder(
  database: Pool,
  order: Order,
  charge: (idempotencyKey: string) => Promise<void>,
): Promise<void> {
  const tx = await database.getConnection();
  try {
    await tx.beginTransaction();
    await tx.query("INSERT INTO orders VALUES (?, ?, ?)", [order.orderNo, order.sku, order.quantity]);
    await enqueue(tx, { topic: "orders-placed", key: order.orderNo, data: order });
    // No transaction covers a payment: the process can die before the commit. The key makes a second try safe.
    await charge(`charge-${order.orderNo}`);
    await tx.commit();
  } catch (error) {
    await tx.rollback();
    throw error;
  } finally {
    tx.release();
  }
}
