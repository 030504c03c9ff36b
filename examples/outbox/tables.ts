import { handledTableSql, outboxTableSql } from "glassmq/client";
import type { Pool } from "mysql2/promise";

export interface Order {
  orderNo: string;
  sku: string;
  quantity: number;
}

/** A real system would keep the two services' tables in two databases. Nothing here joins them. */
export async function createTables(database: Pool): Promise<void> {
  await database.query(
    "CREATE TABLE IF NOT EXISTS orders (order_no VARCHAR(40) PRIMARY KEY, sku VARCHAR(40) NOT NULL, quantity INT NOT NULL)",
  );
  await database.query(outboxTableSql());

  await database.query("CREATE TABLE IF NOT EXISTS stock (sku VARCHAR(40) PRIMARY KEY, quantity INT NOT NULL)");
  await database.query(
    "CREATE TABLE IF NOT EXISTS stock_moves (id SERIAL, order_no VARCHAR(40) NOT NULL, quantity INT NOT NULL)",
  );
  await database.query(handledTableSql());
}
