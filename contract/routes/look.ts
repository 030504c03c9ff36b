import { z } from "zod";
import { checkFilter, FilterQuery, Fingerprint } from "../filter.ts";
import { LIMITS } from "../limits.ts";
import { ExportedMessage, FoundMessage, ListedDelivery, SearchResult, TracedMessage } from "../look/deliveries.ts";
import { ErrorGroup, ErrorNote, ErrorNoteChange } from "../look/errors.ts";
import type { Routes } from "../route.ts";
import { Id, Key, Name, NextCursor, pageFields, QueryBoolean, queryInteger, Time, text } from "../values.ts";
import { TOPIC_PATH, TopicParams } from "./queue.ts";
import { rangeFields } from "./range.ts";

const IdParams = z.object({ id: Id });

const unrouted = QueryBoolean.optional().describe("List the messages that matched no group instead.");

export const lookRoutes = {
  search: {
    method: "GET",
    path: "/search",
    summary: "Find a message by id or key, or a topic or group by part of its name.",
    query: z.strictObject({ q: text(2048) }),
    response: SearchResult,
  },
  getMessage: {
    method: "GET",
    path: "/messages/{id}",
    summary: "Read a message, archived or not, with each group's delivery and history.",
    params: IdParams,
    query: z.strictObject({
      maxBodyBytes: queryInteger(0, LIMITS.requestBytes).optional().describe("Leave out a body that is larger."),
    }),
    response: TracedMessage,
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
    summary: "Find messages by key, across all topics and the archive, highest id first.",
    query: z.strictObject({ key: Key, topic: Name.optional(), ...pageFields }),
    response: z.object({ messages: z.array(FoundMessage), nextCursor: NextCursor }),
  },
  listDeliveries: {
    method: "GET",
    path: "/deliveries",
    summary: "List the deliveries that match a filter, highest id first. A page may be short, and yet not the last.",
    query: FilterQuery.extend({ unrouted, ...pageFields }).check(checkFilter),
    response: z.object({
      deliveries: z.array(ListedDelivery),
      nextCursor: NextCursor,
      searchedBackTo: Time.nullable().describe("The publish time that a search has reached."),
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
      group: Name.optional(),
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
  putErrorNote: {
    method: "PUT",
    path: `${TOPIC_PATH}/errors/{fingerprint}`,
    summary: "Keep a note and a status on a cause.",
    params: TopicParams.extend({ fingerprint: Fingerprint }),
    body: ErrorNoteChange,
    response: ErrorNote,
  },
} satisfies Routes;
