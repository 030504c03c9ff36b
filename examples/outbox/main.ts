import { setTimeout } from "node:timers/promises";
import { GlassMQ, startRelay } from "glassmq/client";
import mysql from "mysql2/promise";
import { placeOrder } from "./order-service.ts";
import { startStockService } from "./stock-service.ts";
import { createTables } from "./tables.ts";

if (!process.env.SHOP_DATABASE_URL) throw new Error("Set SHOP_DATABASE_URL to mysql://user:password@host/name.");
const database = mysql.createPool(process.env.SHOP_DATABASE_URL);
const mq = new GlassMQ();

await createTables(database);
await database.query("REPLACE INTO stock VALUES ('MUG-03', 100)");
const stockService = await startStockService(mq, database);
const relay = await startRelay({ database, publisher: mq });

const order = { orderNo: `SO-${Date.now()}`, sku: "MUG-03", quantity: 2 };
const decline = (): Promise<void> => Promise.reject(new Error("The card was declined."));
await placeOrder(database, { ...order, orderNo: `${order.orderNo}-B` }, decline).catch((error) => {
  console.log(`Rolled back: ${error.message}`);
});
await placeOrder(database, order, async () => console.log("Charged for 2 mugs."));

while (stockService.counts.succeeded === 0) await setTimeout(50);
const [[stock]] = await database.query<mysql.RowDataPacket[]>("SELECT quantity FROM stock WHERE sku = 'MUG-03'");
console.log(`Mugs left of 100: ${stock?.quantity}`);

await relay.stop();
await mq.close();
await database.end();
