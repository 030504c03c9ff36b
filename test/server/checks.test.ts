import { once } from "node:events";
import net from "node:net";
import mysql from "mysql2/promise";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkDatabase } from "../../server/checks/check-database.ts";
import { judgeServer } from "../../server/checks/findings.ts";
import { unique } from "../support/broker.ts";
import { freePort } from "../support/free-port.ts";
import { refusingPort } from "../support/refusing-port.ts";

const SETTINGS = { requireDurability: true, poolSize: 16 };

describe("a server's settings", () => {
  const SOUND = {
    version: "10.6.0-MariaDB-log",
    innodb_flush_log_at_trx_commit: "1",
    log_bin: "ON",
    sync_binlog: "1",
    binlog_format: "MIXED",
    max_allowed_packet: "16777216",
    max_connections: "151",
  };
  const faults = (variables: object, clockSkewMs = 0, settings = SETTINGS) =>
    judgeServer("db:3306", { variables: { ...SOUND, ...variables }, clockSkewMs }, settings)
      .filter(({ level }) => level !== "ok")
      .map(({ level, text }) => `${level}: ${text}`);

  test.each([[{}], [{ log_bin: "OFF", sync_binlog: "0", binlog_format: "STATEMENT" }]])("%o passes", (variables) =>
    expect(faults(variables)).toEqual([]),
  );

  test.each([
    [{ innodb_flush_log_at_trx_commit: "2" }, /^failure: .*innodb_flush_log_at_trx_commit=2.*Set it to 1/],
    [{ binlog_format: "STATEMENT" }, /^failure: .*Set it to ROW/],
    [{ sync_binlog: "0" }, /^warning: .*sync_binlog=0.*Set it to 1/],
    [{ max_allowed_packet: "4194304" }, /^warning: .*16M/],
    [{ max_connections: "10" }, /^warning: .*GLASSMQ_POOL_SIZE/],
  ])("%o is reported with its cure", (variables, line) => {
    expect(faults(variables)).toEqual([expect.stringMatching(line)]);
  });

  test("lost durability can be accepted, and is then still a warning", () => {
    const found = faults({ innodb_flush_log_at_trx_commit: "0" }, 0, { ...SETTINGS, requireDurability: false });
    expect(found).toEqual([expect.stringMatching(/^warning: .*can lose confirmed messages/)]);
  });

  test("a clock that is off is a warning that says which way", () => {
    expect(faults({}, -600_000)).toEqual([expect.stringMatching(/^warning: .*600 s behind.*NTP/)]);
  });
});

describe("a real server", () => {
  const serverUrl = process.env.GLASSMQ_TEST_DATABASE_URL!;
  const { host } = new URL(serverUrl);
  const failures = async (url: string) =>
    (await checkDatabase(url, SETTINGS, true)).filter(({ level }) => level === "failure").map(({ text }) => text);

  async function account() {
    const name = unique("check");
    const root = await mysql.createConnection({ uri: serverUrl, multipleStatements: true });
    const users = `${name}@localhost, ${name}@'%'`;
    await root.query(`CREATE USER ${name}@localhost IDENTIFIED BY 'right', ${name}@'%' IDENTIFIED BY 'right';
      GRANT ALL ON ${name}.* TO ${users}`);
    onTestFinished(async () => {
      await root.query(`DROP USER ${users}; DROP DATABASE IF EXISTS ${name}`).finally(() => root.end());
    });
    const exists = async () => ((await root.query(`SHOW DATABASES LIKE '${name}'`))[0] as unknown[]).length === 1;
    const tables = async () => (await root.query(`SHOW TABLES FROM ${name}`))[0];
    return { name, exists, tables };
  }

  test("the database is created by a start, but not by a diagnosis, and the time zone is no clock skew", async () => {
    const { name, exists } = await account();
    const url = `mysql://${name}:right@${host}/${name}`;
    expect((await checkDatabase(url, SETTINGS, false)).filter(({ level }) => level !== "ok")).toEqual([]);
    expect(await exists()).toBe(false);
    expect(await failures(url)).toEqual([]);
    expect(await exists()).toBe(true);
  });

  test("a wrong password and a missing right are told apart", async () => {
    const { name } = await account();
    expect(await failures(`mysql://${name}:wrong@${host}/${name}`)).toEqual([
      expect.stringContaining("Correct the user and password"),
    ]);
    expect(await failures(`mysql://${name}:right@${host}/other`)).toEqual([
      expect.stringContaining(`GRANT ALL ON \`other\`.* TO '${name}'`),
    ]);
  });

  /** Stands in for a server that takes a clause and ignores it: the clause is replaced on its way. */
  async function ignoring(clause: string, instead = "") {
    const proxy = net.createServer((near) => {
      const far = net.connect(Number(new URL(serverUrl).port), "127.0.0.1");
      near.on("data", (bytes) => {
        far.write(Buffer.from(bytes.toString("latin1").replaceAll(clause, instead.padEnd(clause.length)), "latin1"));
      });
      near.on("error", () => {}).on("close", () => far.end());
      far.on("error", () => {}).pipe(near);
    });
    const port = await freePort();
    await once(proxy.listen(port, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    return `127.0.0.1:${port}`;
  }

  test("a server that ignores what the queue relies on is refused, whatever its version", async () => {
    const { name, tables } = await account();
    const cases = [
      ["SKIP LOCKED", "", "SKIP LOCKED"],
      ["FOR UPDATE NOWAIT", "FOR UPDATE", "NOWAIT"],
      ["JSON_TABLE", "JSON_TABLX", "JSON_TABLE"],
      ["auto_increment_increment = 1", "auto_increment_increment = 2", "consecutive ids within one INSERT"],
      ["READ COMMITTED, READ WRITE", "REPEATABLE READ", "READ COMMITTED transactions"],
    ] as const;
    await Promise.all(
      cases.map(async ([clause, instead, lacking]) => {
        expect(await failures(`mysql://${name}:right@${await ignoring(clause, instead)}/${name}`)).toEqual([
          expect.stringContaining(`lacks what the queue needs: ${lacking}. Use MySQL 8.0+`),
        ]);
      }),
    );
    expect(await tables()).toEqual([]);
  });

  test("one host may be down, but not all, and only one may take writes", async () => {
    const { name } = await account();
    const down = `127.0.0.1:${await refusingPort()}`;
    const url = (hosts: string) => `mysql://${name}:right@${hosts}/${name}`;
    expect(await failures(url(`${down},${host}`))).toEqual([]);
    expect(await failures(url(down))).toEqual([expect.stringContaining(`nothing listens at ${down}`)]);
    expect(await failures(url(`${host},${host}`))).toEqual([expect.stringContaining("Set read_only=ON on all but")]);
  });
});
