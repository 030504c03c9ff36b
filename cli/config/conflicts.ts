// What the broker would refuse, found before anything is changed.
import type { Me } from "../../contract/access.ts";
import { BUILT_IN_EXCHANGES, DELAYED_TYPE } from "../../contract/amqp.ts";
import { alertRoutes } from "../../contract/routes/alerts.ts";
import { Name } from "../../contract/values.ts";
import type { Api } from "../broker-api.ts";
import { readPages } from "../pages.ts";
import { hasMessages } from "./backlog.ts";
import { itemKey, type Kind, type Path, type Settings } from "./items.ts";
import { type Change, lookUp, type Sides } from "./plan.ts";
import { mayManageRules } from "./read-broker.ts";

/** The path is below the item. */
export type Conflict = [path: Path, message: string];

interface Known extends Sides {
  api: Api;
  me: Me;
  channels: ReadonlySet<string>;
}

type Check = (known: Known, change: Change) => Conflict | undefined | Promise<Conflict | undefined>;

const X_MATCH_VALUES = ["all", "any", "all-with-x", "any-with-x"];

function uncovered({ topics }: Me, topic: unknown): string | undefined {
  return topic && topics && !topics.includes(String(topic))
    ? `Your access does not cover the topic "${topic}".`
    : undefined;
}

const neverChanges: Check = (_, { action, kind, before }) => {
  const [field] = Object.keys(before);
  if (action !== "update" || field === undefined) return undefined;
  const cure = `Use another name, or delete the ${kind} first.`;
  return [[field], `"${field}" is ${JSON.stringify(before[field])} on the broker, and never changes. ${cure}`];
};

const checkTopic: Check = async ({ api }, { name, action, before, after }) => {
  const [present, wanted] = [before.stream, after.stream] as (Settings | null | undefined)[];
  if (present && present.partitions !== wanted?.partitions)
    return [["stream"], `"stream.partitions" is ${present.partitions} on the broker, and never changes.`];
  if (action === "update" && wanted && !present && (await hasMessages(api, name)))
    return [["stream"], '"stream" can be set only on an empty topic. Use a new one.'];
  return undefined;
};

const checkQueue: Check = (known, change) => {
  const isGroup = change.action === "create" && known.broker.has(itemKey({ ...change, kind: "group" }));
  return isGroup
    ? [[], 'The broker has a plain group of this name. List it under "groups".']
    : neverChanges(known, change);
};

const checkGroup: Check = (known, { topic, name, after }) => {
  const queue = lookUp(known, "queue", topic, name);
  const type = queue?.settings.type ?? known.broker.get(itemKey({ kind: "queue", topic, name }))?.settings.type;
  const nameFault = !queue && Name.safeParse(name).error?.issues[0]?.message;
  const target = uncovered(known.me, (after.deadLetter as Settings | null | undefined)?.topic);
  if (nameFault) return [[], `The name ${JSON.stringify(name)} ${nameFault}.`];
  if (type === "stream") return [[], "This is a stream queue, which has no group's settings."];
  if (queue && after.filter) return [["filter"], 'A queue takes no "filter". Bind it to an exchange instead.'];
  return target ? [["deadLetter"], target] : undefined;
};

const checkBinding: Check = (known, { topic, wanted }) => {
  const { source, destination, destinationType, arguments: table } = wanted?.settings ?? {};
  const exchangeOf = (name: unknown): Settings | undefined => {
    const type = name === "" ? undefined : BUILT_IN_EXCHANGES.get(String(name));
    return type ? { type } : lookUp(known, "exchange", topic, name)?.settings;
  };
  const exchange = exchangeOf(source);
  if (!exchange) return [["source"], `There is no exchange "${source}" to bind, in the file or on the broker.`];
  const isQueue = lookUp(known, "queue", topic, destination) ?? lookUp(known, "group", topic, destination);
  if (!(destinationType === "exchange" ? exchangeOf(destination) : isQueue))
    return [["destination"], `There is no ${destinationType} "${destination}" to bind, in the file or on the broker.`];
  const match = (table as Settings)["x-match"];
  const matchType = exchange.type === DELAYED_TYPE ? (exchange.arguments as Settings)["x-delayed-type"] : exchange.type;
  if (matchType === "headers" && match !== undefined && !X_MATCH_VALUES.includes(String(match)))
    return [["arguments", "x-match"], `"x-match" must be one of: ${X_MATCH_VALUES.join(", ")}.`];
  return undefined;
};

const checkRule: Check = ({ me, channels }, { after }) => {
  if (!mayManageRules(me)) return [[], "Alert rules need an admin of all topics. Use such a token, or leave them out."];
  const unknown = (after.channels as string[] | null | undefined)?.find((name) => !channels.has(name));
  return unknown ? [["channels"], `There is no channel "${unknown}". Add it in the console first.`] : undefined;
};

const CHECKS: Record<Kind, Check> = {
  topic: checkTopic,
  policy: () => undefined,
  exchange: neverChanges,
  queue: checkQueue,
  group: checkGroup,
  binding: checkBinding,
  schedule: (_, { action, after }) =>
    action === "create" && !after.message ? [[], '"message" is required.'] : undefined,
  "alert rule": checkRule,
};

/** Their paths are those in the file. */
export async function findConflicts(api: Api, me: Me, sides: Sides, changes: readonly Change[]): Promise<Conflict[]> {
  const pages = mayManageRules(me) ? await readPages(api, alertRoutes.listChannels) : [];
  const known = {
    ...sides,
    api,
    me,
    channels: new Set(pages.flatMap((page) => page.channels.map(({ name }) => name))),
  };
  const conflicts: Conflict[] = [];
  for (const change of changes) {
    const refusal = uncovered(me, change.topic);
    if (refusal && change.kind !== "topic") continue;
    const conflict: Conflict | undefined = refusal ? [[], refusal] : await CHECKS[change.kind](known, change);
    if (conflict) conflicts.push([[...(change.wanted?.path ?? []), ...conflict[0]], conflict[1]]);
  }
  return conflicts;
}
