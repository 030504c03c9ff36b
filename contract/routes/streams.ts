import { z } from "zod";
import { ignored } from "../groups.ts";
import { LIMITS } from "../limits.ts";
import { Message } from "../messages.ts";
import type { Routes } from "../route.ts";
import { Offset, Partition, Reader, StreamRead } from "../streams.ts";
import { Deleted, Name, queryInteger } from "../values.ts";
import { TOPIC_PATH, TopicParams } from "./queue.ts";

const PartitionParams = TopicParams.extend({ partition: queryInteger(0, LIMITS.partitions - 1) });
const ReaderParams = PartitionParams.extend({ name: Name });
const PARTITION_PATH = `${TOPIC_PATH}/partitions/{partition}`;
const READER_PATH = `${PARTITION_PATH}/readers/{name}`;

export const streamRoutes = {
  listPartitions: {
    method: "GET",
    path: `${TOPIC_PATH}/partitions`,
    summary: "List a stream's partitions, with their offsets and readers.",
    params: TopicParams,
    response: z.object({ partitions: z.array(Partition) }),
  },
  readPartition: {
    method: "GET",
    path: `${PARTITION_PATH}/messages`,
    summary: "Read a partition from earliest, latest, an offset or an ISO time.",
    params: PartitionParams,
    query: StreamRead,
    response: z.object({ messages: z.array(Message), nextOffset: z.string() }),
  },
  getReader: {
    method: "GET",
    path: READER_PATH,
    summary: "Read a reader's place and lag.",
    params: ReaderParams,
    response: Reader,
  },
  putReader: {
    method: "PUT",
    path: READER_PATH,
    summary: "Keep the next offset that a reader will read.",
    params: ReaderParams,
    body: z.strictObject({ ...ignored(Reader.shape), offset: Offset }),
    response: Reader,
  },
  deleteReader: {
    method: "DELETE",
    path: READER_PATH,
    summary: "Forget a reader.",
    params: ReaderParams,
    response: Deleted,
  },
} satisfies Routes;
