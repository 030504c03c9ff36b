import { execFileSync, spawnSync } from "node:child_process";
import { chownSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import PgBoss from "pg-boss";
import { freePort } from "../../test/support/free-port.ts";
import { loops } from "../loops.ts";
import type { Connection, System, Trial } from "../system.ts";
import { HOST, requireProgram, Sandbox } from "../systems/sandbox.ts";

const DURABLE = ["fsync=on", "synchronous_commit=on"];
// Left alone, every fetch sorts the whole backlog and a new queue has no statistics. `enable_sort=off`, this index
// and one early ANALYZE more than double the batch rate.
const TUNING = ["shared_buffers=1GB", "max_wal_size=2GB", "jit=off", "enable_sort=off"];
const FETCH_INDEX =
  "CREATE INDEX IF NOT EXISTS fetch_order ON pgboss.job (name, created_on, id) WHERE state < 'active'";

function output(command: string, ...args: string[]): string {
  return execFileSync(command, args, { encoding: "utf8" }).trim();
}

async function connect(port: number, trial: Trial): Promise<Connection> {
  const boss = new PgBoss({ host: HOST, port, user: "bench", database: "postgres", max: 40, schedule: false });
  await boss.on("error", trial.fail).start();
  await boss.createQueue(trial.name);
  const db = boss.getDb();
  await db.executeSql(FETCH_INDEX, []);
  const { rows } = await db.executeSql("SELECT partition_name FROM pgboss.queue WHERE name = $1", [trial.name]);
  const analyze = setTimeout(
    () => db.executeSql(`ANALYZE pgboss.${rows[0].partition_name}`, []).catch(trial.fail),
    400,
  );
  const consume = async (): Promise<void> => {
    const jobs = await boss.fetch<{ body: string }>(trial.name, { batchSize: trial.take, priority: false });
    if (jobs.length === 0) return sleep(10);
    await trial.handle(jobs.map(({ data }) => data.body));
    const answer: unknown = await boss.complete(
      trial.name,
      jobs.map(({ id }) => id),
    );
    trial.acked((answer as { affected: number }).affected);
  };
  const stop = loops(trial.consumers, consume, trial.fail);
  return {
    publish: (bodies: string[]): Promise<unknown> =>
      bodies.length === 1
        ? boss.send(trial.name, { body: bodies[0] })
        : boss.insert(bodies.map((body) => ({ name: trial.name, data: { body } }))),
    async close(): Promise<void> {
      clearTimeout(analyze);
      await stop();
      await boss.stop({ graceful: false });
    },
  };
}

export async function start(): Promise<System> {
  const configured = spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim();
  const program = (name: string): string =>
    requireProgram(name, "install Debian's postgresql, or set PG_BIN", process.env.PG_BIN, configured);
  const postgres = program("postgres");
  const [box, port] = [new Sandbox(), await freePort()];
  const data = path.join(box.folder, "data");
  // PostgreSQL does not run as root.
  const user =
    process.getuid?.() === 0
      ? { uid: Number(output("id", "-u", "nobody")), gid: Number(output("id", "-g", "nobody")) }
      : undefined;
  if (user) chownSync(box.folder, user.uid, user.gid);
  execFileSync(program("initdb"), ["-D", data, "-U", "bench", "-A", "trust", "--no-sync"], {
    cwd: box.folder,
    ...user,
  });
  const settings = [`listen_addresses=${HOST}`, `port=${port}`, "unix_socket_directories=", ...DURABLE, ...TUNING];
  const ready = async (): Promise<string> =>
    output(program("pg_isready"), "-h", HOST, "-p", String(port), "-U", "bench");
  // Its workers leave the process group, so it has to end them itself.
  await box.serve(postgres, ["-D", data, ...settings.flatMap((setting) => ["-c", setting])], ready, {
    ...user,
    killSignal: "SIGQUIT",
  });
  return {
    version: `pg-boss on ${output(postgres, "-V")}`,
    open: (trial: Trial): Promise<Connection> => connect(port, trial),
    stop: (): Promise<void> => box.stop(),
  };
}
