import type { z } from "zod";
import type { Actor } from "../../broker/access/actor.ts";
import type { Broker } from "../../broker/broker.ts";
import { pullableGroups, register, unregister } from "../../broker/xxl/instances.ts";
import { produce } from "../../broker/xxl/produce.ts";
import { pullAndLock } from "../../broker/xxl/pull.ts";
import { Refusals } from "../../broker/xxl/refusals.ts";
import { takeResults } from "../../broker/xxl/results.ts";
import type { LeasedDelivery } from "../../contract/consume.ts";
import { validate } from "../../contract/validate.ts";
import type { Hold } from "./hold.ts";
import { ConsumeResult, ListRequest, ProducedMessage, PullRequest, RegistryRequest } from "./wire.ts";

export interface XxlCall {
  broker: Broker;
  actor: Actor;
  /** The body as it was sent. */
  source: string;
  body: unknown;
  hold: Hold;
  hasHungUp(): boolean;
}

/** The request does not say which instance it is from. */
export class Unnamed extends Error {}

function named(body: unknown, ...fields: string[]): unknown {
  const missing = fields.find((field) => String((body as Record<string, unknown> | null)?.[field] ?? "").trim() === "");
  if (missing) throw new Unnamed(`"${missing}" is missing or empty.`);
  return body;
}

const INSTANCE = ["appname", "instanceUuid"];
const PULL = [...INSTANCE, "topicList"];

/** The items of `messageList` that can be read, and why the others cannot. */
async function readList<Item>(
  schema: z.ZodType<Item>,
  body: unknown,
): Promise<{ items: (Item & { label: string })[]; refusals: Refusals }> {
  const refusals = new Refusals();
  const items: (Item & { label: string })[] = [];
  for (const [index, item] of validate(ListRequest, body, "body").messageList.entries()) {
    const label = `messageList[${index}]`;
    await refusals.unlessRefused(label, () => items.push({ ...validate(schema, item, "body"), label }));
  }
  return { items, refusals };
}

function present({ id, topic, data, dataBase64, deliverAt, publishedAt }: LeasedDelivery): object {
  // With a positive executionTimeout, the client would report its handler's failures as successes.
  const effectTime = Date.parse(deliverAt ?? publishedAt);
  return { id: Number(id), topic, data: data ?? dataBase64, effectTime, executionTimeout: -1 };
}

/** Each gives the `data` of its answer. */
export const XXL_CALLS: Record<string, (call: XxlCall) => Promise<object[] | string | null>> = {
  async registry({ broker, actor, body, hold }) {
    const registration = validate(RegistryRequest, named(body, ...INSTANCE), "body");
    await hold(() => register(broker, actor, registration));
    return null;
  },
  async registryRemove({ broker, actor, body, hold }) {
    const registration = validate(RegistryRequest, named(body, ...INSTANCE), "body");
    await hold(() => unregister(broker, actor, registration));
    return null;
  },
  async produce({ broker, actor, source, body, hold }) {
    const { items, refusals } = await readList(ProducedMessage, body);
    await produce(broker, actor, { produced: items, refusals, source, hold });
    return null;
  },
  async pullPreCheck({ broker, actor, body, hold }) {
    const request = validate(PullRequest, named(body, ...PULL), "body");
    await hold(() => pullableGroups(broker, actor, request));
    // The range of partitions that the instance serves: here, always all of them.
    return "1-10000";
  },
  async pullAndLock({ broker, actor, body, hasHungUp }) {
    const request = validate(PullRequest, named(body, ...PULL), "body");
    return (await pullAndLock(broker, actor, request, hasHungUp)).map(present);
  },
  async consume({ broker, actor, body, hold }) {
    const { items, refusals } = await readList(ConsumeResult, body);
    await hold(() => takeResults(broker, actor, items, refusals));
    return null;
  },
};
