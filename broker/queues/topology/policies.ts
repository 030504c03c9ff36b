import { type Policy, type PolicyInput, QUEUE_TYPES, type VirtualHostSettings } from "../../../contract/amqp.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { Problem } from "../../../contract/problem.ts";
import { recountQueueBytes } from "../../../db/amqp/queue-bytes.ts";
import { deleteEntries, putEntry, readEntries } from "../../../db/amqp/topology.ts";
import { readGroups, reviseGroups } from "../../../db/queue/catalog.ts";
import { markActive } from "../../../db/queue/consumers.ts";
import type { Transaction } from "../../../db/session.ts";
import { unpackTable } from "../../../domain/amqp/field-table.ts";
import { fieldFromJson } from "../../../domain/amqp/field-values.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { authorize } from "../../access/actor.ts";
import { audit } from "../../access/audit.ts";
import { differences } from "../../topics/settings.ts";
import type { Caller } from "../node/caller.ts";
import type { Queues } from "../node/queues.ts";
import { QUEUE_ARGUMENTS } from "./arguments.ts";
import { exchangeRules, policiesFor, queueRules } from "./rules.ts";

type Write = () => Promise<unknown>;

const isSame = (a: object, b: object): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Only the settings that the change of policy touches are set, so what was changed by hand stays. */
function planQueue(
  tx: Transaction,
  group: StoredGroup,
  before: Policy | undefined,
  after: Policy | undefined,
  now: number,
): Write[] {
  const { queue } = group;
  if (!queue) return [];
  const table = unpackTable(queue.arguments);
  const { settings: wanted, rules } = queueRules(queue.type, table, after);
  const settings = { ...group.settings, ...differences(queueRules(queue.type, table, before).settings, wanted) };
  if (isSame(settings, group.settings) && isSame(rules, queue.rules)) return [];
  const write = async (): Promise<void> => {
    markActive(tx, group.id, now);
    await reviseGroups(tx, group.topicId, [group.id], {
      settings,
      expiresAfterMs: settings.expiresAfterMs,
      queue: { ...queue, rules },
    });
    if (rules.maxBytes !== null && queue.rules.maxBytes === null) await recountQueueBytes(tx, group.id);
  };
  return [write];
}

/** What a new set of policies changes in the topic's exchanges and queues. It writes nothing yet. */
async function plan(
  tx: Transaction,
  topicId: number,
  before: Policy[],
  after: Policy[],
  now: number,
): Promise<Write[]> {
  const namesOf = (all: readonly { name: string }[]): string[] => all.map(({ name }) => name);
  const writes: Write[] = [];
  const exchanges = await readEntries(tx, topicId, "exchange");
  const ofExchanges = policiesFor(after, "exchange", namesOf(exchanges));
  for (const [index, exchange] of exchanges.entries()) {
    const changed = { ...exchange, ...exchangeRules(exchange.arguments, ofExchanges[index]) };
    if (!isSame(changed, exchange)) writes.push(() => putEntry(tx, topicId, "exchange", exchange.name, changed));
  }
  const streams = await readEntries(tx, topicId, "stream");
  const ofStreams = policiesFor(after, "stream", namesOf(streams));
  for (const [index, stream] of streams.entries()) {
    const { rules } = queueRules("stream", unpackTable(stream.arguments), ofStreams[index]);
    if (!isSame(rules, stream.rules))
      writes.push(() => putEntry(tx, topicId, "stream", stream.name, { ...stream, rules }));
  }
  const groups = await readGroups(tx, [topicId]);
  for (const type of QUEUE_TYPES) {
    const queues = groups.filter(({ queue }) => queue?.type === type);
    const ofQueues = policiesFor(after, type, namesOf(queues));
    for (const [index, group] of queues.entries()) {
      const old = before.find(({ name }) => name === group.queue?.rules.policy);
      writes.push(...planQueue(tx, group, old, ofQueues[index], now));
    }
  }
  return writes;
}

function checkDefinition({ definition }: PolicyInput): void {
  for (const [key, value] of Object.entries(definition)) {
    const [check] = QUEUE_ARGUMENTS[key === "alternate-exchange" ? "x-dead-letter-exchange" : `x-${key}`] ?? [];
    const fault = check?.(fieldFromJson(value));
    if (fault) throw new Problem("invalid_request", `"definition.${key}" is not valid: ${fault}.`);
  }
}

/** Saves a policy, or with null deletes it, and applies the result to what exists. Returns whether it was there. */
export async function changePolicy(
  queues: Queues,
  caller: Caller,
  name: string,
  input: PolicyInput | null,
): Promise<boolean> {
  authorize(caller.actor, "operate", caller.topic);
  if (input) checkDefinition(input);
  const topic = await queues.engine.catalog.topic(caller.topic, input !== null);
  const policy = input && {
    name,
    pattern: input.pattern,
    applyTo: input.applyTo,
    priority: input.priority,
    definition: input.definition,
  };
  return queues.changes.run(topic, async (tx) => {
    const now = queues.clock.now();
    const before = await readEntries(tx, topic.id, "policy");
    const old = before.find((one) => one.name === name);
    if (isSame([old], [policy])) return old !== undefined;
    const after = [...before.filter((one) => one !== old), ...(policy ? [policy] : [])];
    if (after.length > LIMITS.policiesPerTopic) {
      throw new Problem(
        "limit_exceeded",
        `"${topic.name}" is at the limit of ${LIMITS.policiesPerTopic} policies. Delete one first.`,
      );
    }
    after.sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
    for (const write of await plan(tx, topic.id, before, after, now)) await write();
    await (policy
      ? putEntry(tx, topic.id, "policy", name, policy)
      : deleteEntries(tx, topic.id, "policy", [name], now));
    const action = `policy.${policy ? (old ? "update" : "create") : "delete"}`;
    audit(queues, tx, caller.actor, { action, topic: topic.name, target: name, detail: policy ?? undefined });
    return old !== undefined;
  });
}

export async function putVirtualHost(
  queues: Queues,
  { actor, topic: name }: Caller,
  settings: VirtualHostSettings,
): Promise<void> {
  authorize(actor, "operate", name);
  const topic = await queues.engine.catalog.topic(name, true);
  await queues.changes.run(topic, async (tx) => {
    const [current = { defaultQueueType: "classic" }] = await readEntries(tx, topic.id, "settings");
    if (isSame(current, settings)) return;
    await putEntry(tx, topic.id, "settings", "", settings);
    audit(queues, tx, actor, { action: "topic.update", topic: name, target: name, detail: settings });
  });
}
