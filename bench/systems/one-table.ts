import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { System } from "../system.ts";
import { overHttp } from "./http.ts";
import { startDatabase } from "./mariadb.ts";

/** The plain design: a row for each message and group, behind a small HTTP server in its own process. */
export async function start(): Promise<System> {
  const database = await startDatabase();
  await database.pool.query(`CREATE TABLE message (
    id BIGINT AUTO_INCREMENT PRIMARY KEY, topic VARCHAR(64) NOT NULL, group_name VARCHAR(64) NOT NULL, data TEXT NOT NULL,
    status TINYINT NOT NULL DEFAULT 0, retry_count INT NOT NULL DEFAULT 0, next_execute_time DATETIME(3) NOT NULL DEFAULT NOW(3),
    KEY due (topic, group_name, status, next_execute_time))`);
  const token = randomUUID();
  const server = fork(new URL("one-table-server.ts", import.meta.url), [database.url, token], {
    execArgv: ["--import", import.meta.resolve("tsx")],
  });
  const exited = once(server, "exit");
  const [port] = await Promise.race([once(server, "message"), exited]);
  return {
    version: `one table on ${database.version}`,
    open: overHttp({ url: `http://127.0.0.1:${port}`, token }, { acksApart: true }),
    async stop(): Promise<void> {
      server.kill();
      await exited;
      await database.stop();
    },
  };
}
