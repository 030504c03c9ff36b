import { setMaxListeners } from "node:events";
import type { ConsumerHost } from "../consume/consumer.ts";
import { GlassMQError } from "../ground/error.ts";
import { endsWithin, LAST_ANSWER_MS } from "../ground/grace.ts";
import { withFields } from "../ground/log.ts";
import { topicPath } from "../ground/paths.ts";
import type { Connection } from "../http/connection.ts";
import { PartitionReader, type ReadOptions, type StreamHandler } from "./partition-reader.ts";

export interface StreamReader {
  /** Finishes the messages in hand, and saves the offsets. Their `signal` aborts after `graceMs`, or without that at once. */
  stop(graceMs?: number): Promise<void>;
}

/** Reads the partitions side by side, and each in order. Resolves once every starting offset is fixed. */
export async function readStream<Data>(
  connection: Connection,
  options: ReadOptions<Data>,
  handler: StreamHandler<Data>,
  host: ConsumerHost,
): Promise<StreamReader> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const givingUp = new AbortController();
  setMaxListeners(0, signal, givingUp.signal);
  const path = `${topicPath(options.topic)}/partitions`;
  let partitions: PartitionReader<Data>[] = [];

  const list = async (): Promise<number[]> => {
    const answer = await connection.persist<{ partitions: { partition: number }[] }>({ method: "GET", path, signal });
    return answer.partitions.map(({ partition }) => partition);
  };
  const start = async (): Promise<void> => {
    partitions = (options.partitions ?? (await list())).map((partition) => {
      const log = withFields(host.log, { topic: options.topic, partition });
      const context = { signal, handlerSignal: givingUp.signal, log };
      return new PartitionReader(connection, `${path}/${partition}`, options, handler, context);
    });
    await Promise.all(partitions.map((partition) => partition.findOffset()));
    signal.throwIfAborted();
  };
  const saveOffsets = (): Promise<unknown> => Promise.all(partitions.map((partition) => partition.saveLastOffset()));

  const started = start();
  const reading = started.then(
    () => Promise.all(partitions.map((partition) => partition.readUntilStopped())),
    () => undefined,
  );
  const reader: StreamReader = {
    async stop(graceMs?: number): Promise<void> {
      stopping.abort();
      if (graceMs === undefined) givingUp.abort();
      if (!(await endsWithin(graceMs, reading.then(saveOffsets)))) {
        givingUp.abort();
        await endsWithin(LAST_ANSWER_MS, saveOffsets());
      }
      for (const partition of partitions) partition.end();
      host.running.delete(reader);
    },
  };
  host.running.add(reader);
  try {
    await started;
    return reader;
  } catch (error) {
    if (signal.aborted) throw new GlassMQError("closed", "The client was closed before the reader began.");
    stopping.abort();
    host.running.delete(reader);
    throw error;
  }
}
