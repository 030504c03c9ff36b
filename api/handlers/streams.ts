import { readStream } from "../../broker/streams/read.ts";
import { forgetReader, getReader, listPartitions, putReader } from "../../broker/streams/readers.ts";
import type { streamRoutes } from "../../contract/routes/streams.ts";
import type { Handlers } from "../handler.ts";

export const streamHandlers: Handlers<typeof streamRoutes> = {
  listPartitions: async ({ broker, actor }, { params }) => ({
    partitions: await listPartitions(broker, actor, params.topic),
  }),
  readPartition: ({ broker, actor, onHangUp }, { params, query }) => readStream(broker, actor, params, query, onHangUp),
  getReader: ({ broker, actor }, { params }) => getReader(broker, actor, params),
  putReader: ({ broker, actor }, { params, body }) => putReader(broker, actor, params, body.offset),
  deleteReader: ({ broker, actor }, { params }) => forgetReader(broker, actor, params).then(() => ({ deleted: true })),
};
