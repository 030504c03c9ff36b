import { isDeepStrictEqual } from "node:util";
import { chunked } from "../../contract/lists.ts";
import { amqpRoutes } from "../../contract/routes/amqp.ts";
import { queueRoutes } from "../../contract/routes/queue.ts";
import { type Api, AT_ONCE } from "../broker-api.ts";
import { bindingName, type Skipped, type TopicPlan } from "./plan.ts";

/** The item is at fault. Any other error would hit the next item too. */
const ITEM_STATUSES = [400, 404, 409];

export type Imported = Pick<TopicPlan, "virtualHost" | "topic"> &
  Record<"exchanges" | "queues" | "bindings" | "policies", number>;

interface Outcome {
  imported: Imported;
  refused: Skipped[];
  /** Something exists already, and differs from the export. */
  hasConflicts: boolean;
}

function differs(reason: string): Error {
  return Object.assign(new Error(reason), { status: 409 });
}

/** The outcome if the broker takes everything. */
export function planned({ virtualHost, topic, exchanges, queues, bindings, policies }: TopicPlan): Outcome {
  const counts = { exchanges: exchanges.size, queues: queues.size, bindings: bindings.length, policies: policies.size };
  return { imported: { virtualHost, topic, ...counts }, refused: [], hasConflicts: false };
}

export async function applyPlan(api: Api, plan: TopicPlan): Promise<Outcome> {
  const { virtualHost, topic, defaultQueueType } = plan;
  const outcome = planned(plan);

  /** Returns how many the broker took. */
  async function putAll<Body>(
    kind: string,
    items: [string, Body][],
    put: (name: string, body: Body) => Promise<unknown>,
  ): Promise<number> {
    const before = outcome.refused.length;
    const putOne = ([name, body]: [string, Body]): Promise<Skipped[]> =>
      put(name, body).then(
        () => [],
        (error: Error & { status?: number }) => {
          if (!ITEM_STATUSES.includes(error.status ?? 0)) throw error;
          outcome.hasConflicts ||= error.status === 409;
          return [{ virtualHost, kind, name, reason: error.message }];
        },
      );
    for (const some of chunked(items, AT_ONCE)) outcome.refused.push(...(await Promise.all(some.map(putOne))).flat());
    return items.length - (outcome.refused.length - before);
  }

  const params = { topic };
  await api.call(queueRoutes.putTopic, { params, body: {} });
  // A PUT would replace these two without a word.
  const host = await api.call(amqpRoutes.getVirtualHost, { params });
  const { policies } = await api.call(amqpRoutes.listPolicies, { params });
  await putAll("default queue type", [[defaultQueueType, { defaultQueueType }]], async (_name, body) => {
    if (![defaultQueueType, "classic"].includes(host.defaultQueueType))
      throw differs(`It is ${host.defaultQueueType} already.`);
    await api.call(amqpRoutes.putVirtualHost, { params, body });
  });
  const { imported } = outcome;
  imported.policies = await putAll("policy", [...plan.policies], async (name, body) => {
    const existing = policies.find((policy) => policy.name === name);
    if (existing && !isDeepStrictEqual(existing, { ...body, name })) throw differs("It exists with other settings.");
    await api.call(amqpRoutes.putPolicy, { params: { topic, name }, body });
  });
  imported.exchanges = await putAll("exchange", [...plan.exchanges], (name, body) =>
    api.call(amqpRoutes.putExchange, { params: { topic, name }, body }),
  );
  imported.queues = await putAll("queue", [...plan.queues], (name, body) =>
    api.call(amqpRoutes.putQueue, { params: { topic, name }, body }),
  );
  const bindings = plan.bindings.map((body): [string, typeof body] => [bindingName(body), body]);
  imported.bindings = await putAll("binding", bindings, (_name, body) =>
    api.call(amqpRoutes.putBinding, { params, body }),
  );
  return outcome;
}
