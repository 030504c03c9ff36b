import { putBinding, putExchange, putQueue, removeQueue } from "../../broker/queues/configure.ts";
import { listDeadLetterQueues } from "../../broker/queues/dead-letter-queues.ts";
import {
  getQueue,
  getVirtualHost,
  listBindings,
  listConnections,
  listExchanges,
  listPolicies,
  listQueues,
} from "../../broker/queues/list.ts";
import type { Caller } from "../../broker/queues/node/caller.ts";
import { unbind } from "../../broker/queues/topology/bindings.ts";
import { deleteExchange } from "../../broker/queues/topology/exchanges.ts";
import { changePolicy, putVirtualHost } from "../../broker/queues/topology/policies.ts";
import { Problem } from "../../contract/problem.ts";
import type { amqpRoutes } from "../../contract/routes/amqp.ts";
import type { Call, Handlers } from "../handler.ts";

const callerOf = ({ actor }: Call, { topic }: { topic: string }): Caller => ({ actor, topic });

/** AMQP takes the deletion of what is not there as done. HTTP says so. */
async function deleted(existed: Promise<boolean>, what: string): Promise<{ deleted: true }> {
  if (await existed) return { deleted: true };
  throw new Problem("not_found", `There is no ${what}. It may have been deleted already.`);
}

export const amqpHandlers: Handlers<typeof amqpRoutes> = {
  getVirtualHost: (call, { params }) => getVirtualHost(call.broker.queues, callerOf(call, params)),
  async putVirtualHost(call, { params, body }) {
    await putVirtualHost(call.broker.queues, callerOf(call, params), { defaultQueueType: body.defaultQueueType });
    return getVirtualHost(call.broker.queues, callerOf(call, params));
  },
  listExchanges: (call, { params, query }) => listExchanges(call.broker.queues, callerOf(call, params), query),
  putExchange: (call, { params, body }) => putExchange(call.broker.queues, callerOf(call, params), params.name, body),
  deleteExchange: (call, { params }) =>
    deleted(
      deleteExchange(call.broker.queues, callerOf(call, params), params.name, false),
      `exchange "${params.name}"`,
    ),
  listQueues: (call, { params, query }) => listQueues(call.broker.queues, callerOf(call, params), query),
  getQueue: (call, { params }) => getQueue(call.broker.queues, callerOf(call, params), params.name),
  putQueue: (call, { params, body }) => putQueue(call.broker.queues, callerOf(call, params), params.name, body),
  deleteQueue: (call, { params, query }) =>
    removeQueue(call.broker.queues, callerOf(call, params), params.name, query.force).then(() => ({ deleted: true })),
  listDeadLetterQueues: ({ broker, actor }, { query }) => listDeadLetterQueues(broker, actor, query),
  listBindings: (call, { params, query }) => listBindings(call.broker.queues, callerOf(call, params), query),
  putBinding: (call, { params, query, body }) =>
    putBinding(call.broker.queues, callerOf(call, params), body, query.replaces),
  deleteBinding: (call, { params }) =>
    deleted(unbind(call.broker.queues, callerOf(call, params), params.id), `binding ${params.id}`),
  listPolicies: async (call, { params }) => ({
    policies: await listPolicies(call.broker.queues, callerOf(call, params)),
  }),
  async putPolicy(call, { params, body }) {
    await changePolicy(call.broker.queues, callerOf(call, params), params.name, body);
    return { ...body, name: params.name };
  },
  deletePolicy: (call, { params }) =>
    deleted(changePolicy(call.broker.queues, callerOf(call, params), params.name, null), `policy "${params.name}"`),
  listConnections: (call, { params, query }) => listConnections(call.broker.queues, callerOf(call, params), query),
};
