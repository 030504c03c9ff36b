import type { Me } from "../../contract/access.ts";
import { type Group, GroupSettings } from "../../contract/groups.ts";
import { chunked } from "../../contract/lists.ts";
import { alertRoutes } from "../../contract/routes/alerts.ts";
import { amqpRoutes } from "../../contract/routes/amqp.ts";
import { queueRoutes } from "../../contract/routes/queue.ts";
import { scheduleRoutes } from "../../contract/routes/schedules.ts";
import { type Topic, TopicSettings } from "../../contract/topics.ts";
import { type Api, AT_ONCE } from "../broker-api.ts";
import { readPages } from "../pages.ts";
import { backlogOf } from "./backlog.ts";
import { DEFAULTS, queueGroupDefaults, ruleDefaults } from "./defaults.ts";
import { type BrokerItem, bindingName, itemKey, ruleName, type Settings } from "./items.ts";

function pick(source: object, fields: readonly string[]): Settings {
  return Object.fromEntries(fields.map((field) => [field, (source as Settings)[field]]));
}

/** An item whose settings are these fields of an answer, and those that have defaults. */
function itemOf(
  kind: keyof typeof DEFAULTS,
  topic: string,
  name: string,
  answer: object,
  ...fields: string[]
): BrokerItem {
  const defaults = DEFAULTS[kind];
  return { kind, topic, name, defaults, settings: pick(answer, [...fields, ...Object.keys(defaults)]) };
}

function groupItem(group: Group): BrokerItem {
  return {
    ...itemOf("group", group.topic, group.name, group, ...Object.keys(GroupSettings.shape)),
    temporary: group.queue?.temporary ?? group.expiresAfterMs !== null,
    backlog: backlogOf(group),
  };
}

async function readTopic(api: Api, topic: Topic): Promise<BrokerItem[]> {
  const { name } = topic;
  const params = { topic: name };
  const [{ defaultQueueType, counts }, { policies }] = await Promise.all([
    api.call(amqpRoutes.getVirtualHost, { params }),
    api.call(amqpRoutes.listPolicies, { params }),
  ]);
  const [exchangePages, queuePages, bindingPages] = await Promise.all([
    counts.exchanges > 0 ? readPages(api, amqpRoutes.listExchanges, params) : [],
    counts.queues > 0 ? readPages(api, amqpRoutes.listQueues, params) : [],
    counts.bindings > 0 ? readPages(api, amqpRoutes.listBindings, params) : [],
  ]);
  const groups = new Map(topic.groups.map((group) => [group.name, groupItem(group)]));
  const exchanges = exchangePages
    .flatMap((page) => page.exchanges.filter(({ builtIn }) => !builtIn))
    .map((one) => ({ ...itemOf("exchange", name, one.name, one, "type"), temporary: one.autoDelete }));
  const queues = queuePages
    .flatMap((page) => page.queues)
    .map((queue): BrokerItem => {
      const { "x-queue-type": _, ...table } = queue.arguments;
      const group = groups.get(queue.name);
      if (group)
        group.defaults = queueGroupDefaults(table, policies.find((one) => one.name === queue.policy)?.definition);
      const backlog = group ? group.backlog : queue.messages > 0 ? "messages in its stream" : undefined;
      const { temporary } = queue;
      return { ...itemOf("queue", name, queue.name, { ...queue, arguments: table }, "type"), temporary, backlog };
    });
  const temporary = new Set(
    [...exchanges, ...groups.values()]
      .filter((item) => item.temporary)
      .map((item) => `${item.kind === "exchange" ? "exchange" : "queue"} ${item.name}`),
  );
  const bindings = bindingPages
    .flatMap((page) => page.bindings)
    .map((one) => ({
      ...itemOf("binding", name, bindingName(one), one, "source", "destination"),
      id: one.id,
      temporary: temporary.has(`exchange ${one.source}`) || temporary.has(`${one.destinationType} ${one.destination}`),
    }));
  return [
    itemOf("topic", name, name, { ...topic, defaultQueueType }, ...Object.keys(TopicSettings.shape)),
    ...policies.map((policy) => itemOf("policy", name, policy.name, policy, "pattern", "definition")),
    ...exchanges,
    ...queues,
    ...groups.values(),
    ...bindings,
  ];
}

async function readSchedules(api: Api): Promise<BrokerItem[]> {
  const schedules = (await readPages(api, scheduleRoutes.listAllSchedules)).flatMap((page) => page.schedules);
  return schedules.map((one) =>
    itemOf("schedule", one.topic, one.name, one, "cron", "paused", ...(one.bodyOmitted ? [] : ["message"])),
  );
}

async function readRules(api: Api): Promise<BrokerItem[]> {
  const rules = (await readPages(api, alertRoutes.listRules)).flatMap((page) => page.rules);
  return rules.map(({ id, ...rule }) => ({
    ...{ kind: "alert rule", topic: null, name: ruleName(rule), id },
    settings: pick(rule, ["kind", ...Object.keys(ruleDefaults(rule.kind))]),
    defaults: ruleDefaults(rule.kind),
  }));
}

export function mayManageRules({ rights, topics }: Me): boolean {
  return rights.includes("admin") && topics === null;
}

/** What the broker has and the caller may see, by `itemKey`. Given `only`, it reads just the topics of those names. */
export async function readBroker(
  api: Api,
  me: Me,
  only?: ReadonlySet<string | null>,
): Promise<Map<string, BrokerItem>> {
  const topics = (await readPages(api, queueRoutes.listTopics))
    .flatMap((page) => page.topics)
    .filter(({ name }) => only?.has(name) ?? true);
  const parts: BrokerItem[][] = [];
  for (const some of chunked(topics, AT_ONCE))
    parts.push(...(await Promise.all(some.map((topic) => readTopic(api, topic)))));
  const names = new Set<string | null>(topics.map(({ name }) => name));
  parts.push((await readSchedules(api)).filter(({ topic }) => names.has(topic)));
  if (mayManageRules(me)) parts.push(await readRules(api));
  return new Map(parts.flat().map((item) => [itemKey(item), item]));
}
