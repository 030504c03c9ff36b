import mysql from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { startScratchDatabase } from "../support/scratch-database.ts";

test("a database that starts leaves another's temporary tables alone", async () => {
  const connection = await mysql.createConnection(`${process.env.GLASSMQ_TEST_DATABASE_URL}/mysql`);
  onTestFinished(() => connection.end());
  await connection.query("CREATE TEMPORARY TABLE kept (n INT) ENGINE=MyISAM SELECT 1 AS n");
  await (await startScratchDatabase()).remove();
  // It has to open the table's files again.
  await connection.query("ALTER TABLE kept ADD COLUMN m INT");
  expect((await connection.query("SELECT n FROM kept"))[0]).toEqual([{ n: 1 }]);
  await connection.query("DROP TEMPORARY TABLE kept");
  expect((await connection.query("SHOW WARNINGS"))[0]).toEqual([]);
});
