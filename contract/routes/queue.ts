import { z } from "zod";
import { Binding, FreeName } from "../amqp.ts";
import { Arguments } from "../amqp-arguments.ts";
import { Acks, Extend, Pull, Pulled, ReceiptResult } from "../consume.ts";
import { Group, GroupUpdate } from "../groups.ts";
import { Cancel, NewMessage, NewMessages, Published, Reschedule } from "../messages.ts";
import type { Routes } from "../route.ts";
import { ACTIONS, STATES } from "../states.ts";
import { Topic, TopicUpdate } from "../topics.ts";
import { Deleted, Id, Key, Name, NextCursor, pageFields, QueryBoolean, text } from "../values.ts";

export const TopicParams = z.object({ topic: Name });
export const GroupParams = z.object({ topic: Name, group: FreeName });
export const TOPIC_PATH = "/topics/{topic}";
export const GROUP_PATH = `${TOPIC_PATH}/groups/{group}`;

const Force = z.strictObject({ force: QueryBoolean.default(false) });
const Results = z.object({ results: z.array(ReceiptResult) });
const HeadersInQuery = text(65_536).transform((json, context): unknown => {
  try {
    return JSON.parse(json);
  } catch {
    context.addIssue({ code: "custom", message: "must be a JSON object" });
    return z.NEVER;
  }
});

const PutQuery = z.strictObject({
  create: QueryBoolean.optional().describe("With false, one that does not exist is a 404 and is not created."),
});

export const queueRoutes = {
  publish: {
    method: "POST",
    path: `${TOPIC_PATH}/messages`,
    summary: "Publish one message or a batch. An Idempotency-Key header makes the request safe to repeat.",
    status: 201,
    params: TopicParams,
    body: z.union([NewMessages, NewMessage]),
    response: z.object({ messages: z.array(Published) }),
  },
  pull: {
    method: "POST",
    path: `${GROUP_PATH}/pull`,
    summary: "Lease deliveries, oldest due first.",
    params: GroupParams,
    body: Pull,
    response: Pulled,
  },
  ack: {
    method: "POST",
    path: `${GROUP_PATH}/ack`,
    summary: "Report the outcome of leased deliveries.",
    params: GroupParams,
    body: Acks,
    response: Results,
  },
  extend: {
    method: "POST",
    path: `${GROUP_PATH}/extend`,
    summary: "Renew leases, counting from now.",
    params: GroupParams,
    body: Extend,
    response: Results,
  },
  listTopics: {
    method: "GET",
    path: "/topics",
    summary: "List topics by name, with their groups.",
    query: z.strictObject(pageFields),
    response: z.object({ topics: z.array(Topic), nextCursor: NextCursor }),
  },
  getTopic: { method: "GET", path: TOPIC_PATH, summary: "Read a topic.", params: TopicParams, response: Topic },
  putTopic: {
    method: "PUT",
    path: TOPIC_PATH,
    summary: "Create a topic, or change the fields given.",
    params: TopicParams,
    query: PutQuery,
    body: TopicUpdate,
    response: Topic,
  },
  deleteTopic: {
    method: "DELETE",
    path: TOPIC_PATH,
    summary: "Delete a topic with its groups and messages.",
    params: TopicParams,
    query: Force,
    response: Deleted,
  },
  listGroups: {
    method: "GET",
    path: `${TOPIC_PATH}/groups`,
    summary: "List a topic's groups by name.",
    params: TopicParams,
    query: z.strictObject(pageFields),
    response: z.object({ groups: z.array(Group), nextCursor: NextCursor }),
  },
  getGroup: {
    method: "GET",
    path: GROUP_PATH,
    summary: "Read a group and its counts.",
    params: GroupParams,
    response: Group,
  },
  putGroup: {
    method: "PUT",
    path: GROUP_PATH,
    summary: "Create a group, or change the fields given.",
    params: GroupParams,
    query: PutQuery,
    body: GroupUpdate,
    response: Group,
  },
  deleteGroup: {
    method: "DELETE",
    path: GROUP_PATH,
    summary: "Delete a group and its deliveries.",
    params: GroupParams,
    query: Force,
    response: Deleted,
  },
  testRouting: {
    method: "GET",
    path: `${TOPIC_PATH}/routing`,
    summary:
      "Show which groups a routing key and headers (a JSON object) would reach, through an exchange if one is given.",
    params: TopicParams,
    query: z.strictObject({
      exchange: Key.optional(),
      routingKey: Key.default(""),
      headers: HeadersInQuery.pipe(Arguments).optional().describe("Strings, or with an exchange any JSON values."),
    }),
    response: z.object({
      groups: z.array(
        z.object({
          group: z.string(),
          reached: z.boolean(),
          missedBy: z
            .enum(["routingKey", "headers", "notStarted"])
            .nullable()
            .describe("`routingKey` also if no binding leads to it. `notStarted` if its `from` is in the future."),
        }),
      ),
      streams: z.array(z.string()).optional().describe("The stream queues that it reaches."),
      bindings: z.array(Binding).optional().describe("Those that match on its way."),
      alternates: z.array(z.string()).optional().describe("The exchanges that pass it to their alternate."),
    }),
  },
  listBlockedKeys: {
    method: "GET",
    path: `${GROUP_PATH}/blocked-keys`,
    summary: "List the order keys with the most deliveries waiting behind their head.",
    params: GroupParams,
    query: z.strictObject({ limit: pageFields.limit }),
    response: z.object({
      keys: z.array(z.object({ orderKey: z.string(), headId: Id, headState: z.enum(STATES), blocked: z.number() })),
    }),
  },
  listFairKeys: {
    method: "GET",
    path: `${GROUP_PATH}/fair-keys`,
    summary: "List the fair keys with the most pending deliveries.",
    params: GroupParams,
    query: z.strictObject({ limit: pageFields.limit }),
    response: z.object({ keys: z.array(z.object({ fairKey: z.string(), waiting: z.number(), inFlight: z.number() })) }),
  },
  cancelByKey: {
    method: "POST",
    path: `${TOPIC_PATH}/cancel`,
    summary: "Withdraw what still waits under a key.",
    params: TopicParams,
    body: Cancel,
    response: z.object({ cancelled: z.number(), tooLate: z.number() }),
  },
  rescheduleByKey: {
    method: "POST",
    path: `${TOPIC_PATH}/reschedule`,
    summary: "Move what is scheduled under a key to another time.",
    params: TopicParams,
    body: Reschedule,
    response: z.object({ rescheduled: z.number(), tooLate: z.number() }),
  },
  actOnMessage: {
    method: "POST",
    path: "/messages/{id}/{action}",
    summary: "Retry, redrive, cancel, archive, restore or delete one message.",
    params: z.object({ id: Id, action: z.enum(ACTIONS) }),
    body: z.strictObject({ group: FreeName.nullish(), state: z.enum(STATES).nullish() }),
    response: z.object({ applied: z.number() }),
  },
} satisfies Routes;
