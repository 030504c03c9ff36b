import { z } from "zod";
import { NOTICE_LANGUAGES } from "../alert-kinds.ts";
import {
  Channel,
  ChannelChange,
  Incident,
  NewRule,
  NOTICE_STATES,
  Notice,
  Rule,
  RuleChange,
  SavedChannel,
} from "../alerts.ts";
import type { Routes } from "../route.ts";
import { Deleted, IdParams, idPageFields, Name, NextCursor } from "../values.ts";

const ChannelParams = z.object({ name: Name });

const listFields = { ...idPageFields, language: z.enum(NOTICE_LANGUAGES).default("en").describe("Of summaries.") };

const IncidentQuery = z.strictObject({ ...listFields, state: Incident.shape.state.optional() });
export type IncidentQuery = z.output<typeof IncidentQuery>;

const NoticeQuery = z.strictObject({ ...listFields, state: z.enum(NOTICE_STATES).optional() });
export type NoticeQuery = z.output<typeof NoticeQuery>;

export const alertRoutes = {
  listChannels: {
    method: "GET",
    path: "/alerts/channels",
    summary: "List alert channels, without their secrets.",
    query: z.strictObject(idPageFields),
    response: z.object({ channels: z.array(Channel), nextCursor: NextCursor }),
  },
  putChannel: {
    method: "PUT",
    path: "/alerts/channels/{name}",
    summary: "Create a channel, or change the fields given. The first one brings the default rules.",
    params: ChannelParams,
    body: ChannelChange,
    response: SavedChannel,
  },
  deleteChannel: {
    method: "DELETE",
    path: "/alerts/channels/{name}",
    summary: "Delete a channel and its notices.",
    params: ChannelParams,
    response: Deleted,
  },
  testChannel: {
    method: "POST",
    path: "/alerts/channels/{name}/test",
    summary: "Send a test notice now, and tell whether it was taken.",
    params: ChannelParams,
    response: z.object({ sent: z.boolean(), error: z.string().nullable() }),
  },
  listRules: {
    method: "GET",
    path: "/alerts/rules",
    summary: "List alert rules, oldest first.",
    query: z.strictObject(idPageFields),
    response: z.object({ rules: z.array(Rule), nextCursor: NextCursor }),
  },
  createRule: {
    method: "POST",
    path: "/alerts/rules",
    summary: "Create a rule for all topics, for one, or for one group.",
    status: 201,
    body: NewRule,
    response: Rule,
  },
  putRule: {
    method: "PUT",
    path: "/alerts/rules/{id}",
    summary: "Change the fields given.",
    params: IdParams,
    body: RuleChange,
    response: Rule,
  },
  deleteRule: {
    method: "DELETE",
    path: "/alerts/rules/{id}",
    summary: "Delete a rule.",
    params: IdParams,
    response: Deleted,
  },
  listIncidents: {
    method: "GET",
    path: "/alerts/incidents",
    summary: "List incidents, newest first.",
    query: IncidentQuery,
    response: z.object({ incidents: z.array(Incident), nextCursor: NextCursor }),
  },
  listNotices: {
    method: "GET",
    path: "/alerts/notices",
    summary: "List what was sent or waits to be, with attempts and errors, newest first.",
    query: NoticeQuery,
    response: z.object({ notices: z.array(Notice), nextCursor: NextCursor }),
  },
  resendNotice: {
    method: "POST",
    path: "/alerts/notices/{id}/resend",
    summary: "Try a waiting or failed notice again now.",
    params: IdParams,
    response: z.object({ waiting: z.literal(true) }),
  },
} satisfies Routes;
