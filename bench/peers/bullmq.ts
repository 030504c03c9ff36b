import { Queue, Worker } from "bullmq";
import Redis from "ioredis";
import { freePort } from "../../test/support/free-port.ts";
import { times } from "../loops.ts";
import type { Connection, System, Trial } from "../system.ts";
import { HOST, requireProgram, Sandbox } from "../systems/sandbox.ts";

export async function start(): Promise<System> {
  const program = requireProgram("redis-server", "install Debian's redis-server");
  const [box, port] = [new Sandbox(), await freePort()];
  const connection = { host: HOST, port, retryStrategy: (): null => null };
  const durable = ["--save", "", "--appendonly", "yes", "--appendfsync", "always"];
  let version = "";
  await box.serve(program, ["--bind", HOST, "--port", String(port), "--dir", box.folder, ...durable], async () => {
    const redis = new Redis(connection).on("error", () => {});
    const info = await redis.info("server").finally(() => redis.disconnect());
    version = `BullMQ on Redis ${/redis_version:(\S+)/.exec(info)?.[1]}`;
  });

  async function open(trial: Trial): Promise<Connection> {
    const queue = new Queue(trial.name, { connection, defaultJobOptions: { removeOnComplete: true } }).on(
      "error",
      trial.fail,
    );
    const workers = times(trial.consumers, () =>
      new Worker(trial.name, async (job) => trial.handle([job.data]), { connection, concurrency: trial.take })
        .on("completed", () => trial.acked(1))
        .on("error", trial.fail),
    );
    await Promise.all([queue, ...workers].map((part) => part.waitUntilReady()));
    return {
      publish: (bodies: string[]): Promise<unknown> =>
        bodies.length === 1 ? queue.add("m", bodies[0]) : queue.addBulk(bodies.map((data) => ({ name: "m", data }))),
      close: (): Promise<unknown> => Promise.all([queue, ...workers].map((part) => part.close())),
    };
  }
  return { version, open, stop: (): Promise<void> => box.stop() };
}
