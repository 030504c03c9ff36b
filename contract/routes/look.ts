import { z } from "zod";
import { FreeName } from "../amqp.ts";
import { FieldPath } from "../fields.ts";
import { checkFilter, Equals, FilterQuery, Fingerprint } from "../filter.ts";
import { LIMITS } from "../limits.ts";
import { ExportedMessage, FoundMessage, ListedDelivery, TracedMessage } from "../look/deliveries.ts";
import { ErrorGroup, ErrorNote, ErrorNoteChange, ErrorTexts } from "../look/errors.ts";
import { SearchResult } from "../look/search.ts";
import { Traits } from "../look/traits.ts";
import { MessageTree } from "../look/tree.ts";
import type { Routes } from "../route.ts";
import { SearchFieldProgress } from "../topics.ts";
import { IdParams, Key, Name, NextCursor, pageFields, QueryBoolean, queryInteger, Time, text } from "../values.ts";
import { TOPIC_PATH, TopicParams } from "./queue.ts";
import { rangeFields } from "./range.ts";

const CAUSE_PATH = `${TOPIC_PATH}/errors/{fingerprint}`;
const CauseParams = TopicParams.extend({ fingerprint: Fingerprint });

const SearchedBackTo = Time.nullable().describe("The publish time that a search has reached.");

const FindQuery = z
  .strictObject({
    key: Key.optional(),
    field: FieldPath.optional(),
    equals: Equals.optional(),
    topic: Name.optional(),
    ...pageFields,
  })
  .check(checkFilter)
  .refine(({ key, field }) => (key === undefined) !== (field === undefined), {
    path: ["key"],
    message: 'is required, or else "field" and "equals"',
  });

const unrouted = QueryBoolean.optional().describe("List the messages that no lasting group holds instead.");

export const lookRoutes = {
  search: {
    method: "GET",
    path: "/search",
    summary: "Find a message by an id, key or indexed value in any text, or a topic or group by part of its name.",
    query: z.strictObject({ q: text(8192) }),
    response: SearchResult,
  },
  getMessage: {
    method: "GET",
    path: "/messages/{id}",
    summary: "Read a message, archived or not, with each group's delivery, result and history.",
    params: IdParams,
    query: z.strictObject({
      maxBodyBytes: queryInteger(0, LIMITS.requestBytes).optional().describe("Leave out a body that is larger."),
      outputs: QueryBoolean.default(true).describe("With false, leave out results and progress."),
      waitMs: queryInteger(0, LIMITS.waitMs).default(0).describe("Wait this long for all its deliveries to finish."),
    }),
    response: TracedMessage,
  },
  getMessageTree: {
    method: "GET",
    path: "/messages/{id}/tree",
    summary: "Follow a message across services: what led to it, and all that followed.",
    params: IdParams,
    response: MessageTree,
  },
  getMessageBody: {
    method: "GET",
    path: "/messages/{id}/body",
    summary: "Download a message's body, byte for byte.",
    params: IdParams,
    response: z.string().meta({ format: "binary" }),
  },
  findMessages: {
    method: "GET",
    path: "/messages",
    summary: "Find messages by key or by the value of a field, across all topics and the archive, highest id first.",
    query: FindQuery,
    response: z.object({ messages: z.array(FoundMessage), nextCursor: NextCursor, searchedBackTo: SearchedBackTo }),
  },
  listSearchFields: {
    method: "GET",
    path: `${TOPIC_PATH}/search-fields`,
    summary: "How far each of a topic's searchFields has been indexed.",
    params: TopicParams,
    response: z.object({ fields: z.array(SearchFieldProgress) }),
  },
  listDeliveries: {
    method: "GET",
    path: "/deliveries",
    summary: "List the deliveries that match a filter, highest id first. A page may be short, and yet not the last.",
    query: FilterQuery.extend({ unrouted, ...pageFields }).check(checkFilter),
    response: z.object({
      deliveries: z.array(ListedDelivery),
      nextCursor: NextCursor,
      searchedBackTo: SearchedBackTo,
    }),
  },
  exportDeliveries: {
    method: "GET",
    path: "/export",
    summary: "Stream all that matches a filter: JSON Lines with a line per message, or CSV with a row per delivery.",
    query: FilterQuery.extend({ unrouted, format: z.enum(["jsonl", "csv"]).default("jsonl") }).check(checkFilter),
    response: ExportedMessage,
  },
  listErrors: {
    method: "GET",
    path: "/errors",
    summary: "Failures and dead letters by cause, the most dead first. Without a range, all that is kept.",
    query: z.strictObject({
      topic: Name.optional(),
      group: FreeName.optional(),
      dead: QueryBoolean.optional().describe("Only causes that have dead letters now."),
      fingerprint: Fingerprint.optional(),
      withDeaths: QueryBoolean.optional().describe("In a range, also causes that failed no attempt, such as expiry."),
      sort: z
        .enum(["dead", "failures"])
        .default("dead")
        .describe("Which comes first: the most dead, or the most failures."),
      ...rangeFields,
      ...pageFields,
    }),
    response: z.object({
      errors: z.array(ErrorGroup),
      total: z.number().describe("The causes on all pages."),
      nextCursor: NextCursor,
      trendFrom: Time.describe("Trends cover the range, or else the last day."),
      trendStepMs: z.number(),
    }),
  },
  listErrorTexts: {
    method: "GET",
    path: `${CAUSE_PATH}/texts`,
    summary: "The commonest exact texts among the deliveries whose last error has this cause.",
    params: CauseParams,
    query: FilterQuery.pick({ group: true, state: true, archived: true }),
    response: ErrorTexts,
  },
  getErrorTraits: {
    method: "GET",
    path: `${CAUSE_PATH}/traits`,
    summary: "What the messages of a cause share, against those that succeeded in the same group and time.",
    params: CauseParams,
    query: z.strictObject({ group: FreeName.optional() }),
    response: Traits,
  },
  putErrorNote: {
    method: "PUT",
    path: CAUSE_PATH,
    summary: "Keep a note and a status on a cause.",
    params: CauseParams,
    body: ErrorNoteChange,
    response: ErrorNote,
  },
} satisfies Routes;
