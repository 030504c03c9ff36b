import { z } from "zod";
import { CHANNEL_KINDS, NOTICE_LANGUAGES, RULE_KINDS } from "./alert-kinds.ts";
import { FreeName } from "./amqp.ts";
import { expecting } from "./expected.ts";
import { changeable, ignored } from "./groups.ts";
import { DAY_MS } from "./limits.ts";
import { Reason } from "./look/reasons.ts";
import { Id, integer, list, Name, Time, text } from "./values.ts";

export const ALERT_LIMITS = { channels: 100, rules: 1000, recipients: 50 } as const;

const HookUrl = text(2048)
  .trim()
  .refine((url) => /^https?:\/\/\S+$/i.test(url) && URL.canParse(url), {
    error: "must be an address that starts with https:// or http://",
    abort: true,
  })
  .refine((url) => !new URL(url).username && !new URL(url).password, "must not hold a user name or password");

const SigningSecret = text(1024).trim().min(1, "must not be empty");

const WebhookSecret = SigningSecret.min(16, "must have at least 16 characters").refine(
  (secret) => !secret.startsWith("whsec_") || z.base64().safeParse(secret.slice("whsec_".length)).success,
  "starts with whsec_, so the rest must be base64",
);

const HALF_A_LOGIN = "must be given: a login needs both a user and a password";

const MailAddress = text(254)
  .trim()
  .regex(/^[^\s@<>,;"]+@[^\s@<>,;"]+$/, "must be one bare address, such as ops@example.com");

const mailFields = {
  host: text(255)
    .trim()
    .regex(/^(?:[\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i, "must be a host name or address, without a scheme or port"),
  port: integer(1, 65_535).nullish().describe("465 for tls, 587 for starttls, 25 for none."),
  security: z.enum(["tls", "starttls", "none"]).nullish().describe("tls on port 465, else starttls."),
  user: text(255).trim().nullish(),
  from: MailAddress,
  to: list(MailAddress, 1, ALERT_LIMITS.recipients),
};

/** Where a channel sends to. It holds secrets, so it only ever goes in. */
export const Target = z.discriminatedUnion(
  "kind",
  [
    z.strictObject({ kind: z.literal("webhook"), url: HookUrl, secret: WebhookSecret }),
    z.strictObject({ kind: z.literal("slack"), url: HookUrl }),
    z.strictObject({ kind: z.literal("dingtalk"), url: HookUrl, secret: SigningSecret.nullish() }),
    z.strictObject({ kind: z.literal("feishu"), url: HookUrl, secret: SigningSecret.nullish() }),
    z.strictObject({ kind: z.literal("wecom"), url: HookUrl }),
    z
      .strictObject({ kind: z.literal("smtp"), ...mailFields, password: text(1024).nullish() })
      .refine(({ user, password }) => !user || password, {
        path: ["password"],
        message: HALF_A_LOGIN,
      })
      .refine(({ user, password }) => user || !password, {
        path: ["user"],
        message: HALF_A_LOGIN,
      }),
  ],
  { error: `must have a kind, one of: ${CHANNEL_KINDS.join(", ")}` },
);
export type Target = z.output<typeof Target>;

const ChannelFacts = z.object({
  name: z.string(),
  kind: z.enum(CHANNEL_KINDS),
  address: z.string().describe("The host alone, as the rest of a hook's address is a secret; or the recipients."),
  mail: z.object(mailFields).nullable().describe("The settings of an SMTP channel, without its password."),
  encrypted: z.boolean().describe("Whether its secrets are encrypted in the database."),
  sentAt: Time.nullable().describe("When it last took a notice."),
  error: z.string().nullable().describe("Why it cannot send, or why the last send failed; null if that worked."),
  createdAt: Time,
});

const channelSettings = { language: z.enum(NOTICE_LANGUAGES), enabled: z.boolean() };

export const Channel = ChannelFacts.extend(channelSettings);
export type Channel = z.output<typeof Channel>;

const savedFields = {
  standardSecret: z
    .string()
    .optional()
    .describe(
      "For a webhook whose secret does not start with whsec_: the same key as Standard Webhooks verifiers take it.",
    ),
};

export const SavedChannel = Channel.extend(savedFields);
export type SavedChannel = z.output<typeof SavedChannel>;

export const ChannelChange = z.strictObject({
  ...ignored({ ...ChannelFacts.shape, ...savedFields }),
  ...changeable(channelSettings),
  target: Target.optional().describe("Required at first. It is replaced whole, secrets too."),
  ...expecting({ ...channelSettings, ...ChannelFacts.pick({ kind: true, address: true, mail: true }).shape }),
});
export type ChannelChange = z.output<typeof ChannelChange>;

const RuleFacts = z.object({
  id: Id,
  kind: z.enum(RULE_KINDS),
  topic: z.string().nullable().describe("Null for all. Of the rules of one kind, the narrowest decides for a group."),
  group: z.string().nullable(),
});

const ruleSettings = {
  threshold: z.number().positive("must be above 0").max(1e15).nullable(),
  forMs: integer(0, DAY_MS).describe("How long it must hold before anyone is told."),
  channels: list(Name, 1, ALERT_LIMITS.channels).nullable().describe("Null for all."),
  enabled: z.boolean().describe("A rule that is off also silences wider ones."),
};

export const Rule = RuleFacts.extend(ruleSettings);
export type Rule = z.output<typeof Rule>;

export const RuleChange = z.strictObject({
  ...ignored(RuleFacts.shape),
  ...changeable(ruleSettings),
  ...expecting(ruleSettings),
});
export type RuleChange = z.output<typeof RuleChange>;

export const NewRule = z
  .strictObject({
    kind: z.enum(RULE_KINDS),
    topic: Name.nullish(),
    group: FreeName.nullish(),
    ...changeable(ruleSettings),
  })
  .refine(({ topic, group }) => topic || !group, { path: ["group"], error: 'needs a "topic"' });
export type NewRule = z.output<typeof NewRule>;

export const CLOSING_CAUSES = [
  "rule_off",
  "rule_changed",
  "group_deleted",
  "group_paused",
  "watch_ended",
  "later_release",
] as const;
export type ClosingCause = (typeof CLOSING_CAUSES)[number];

/** What was measured. */
export const Evidence = z.object({
  value: z.number().describe("In the unit of the rule's threshold. For a release, the failure rate after it."),
  threshold: z.number().nullable(),
  cause: z.string().nullable().describe("The most frequent recent error."),
  release: z.object({ id: Id, name: z.string(), failureRateBefore: z.number() }).nullable(),
  reason: Reason.optional().describe("Why the release regressed."),
  held: z.boolean().optional().describe("The group's breaker or a consumer's pauseMs holds it."),
  forwarded: z.boolean().optional().describe("The group forwards its dead letters, so they are in the archive."),
  closedBecause: z
    .enum(CLOSING_CAUSES)
    .optional()
    .describe("It cleared because it is no longer watched, not because all is well."),
});
export type Evidence = z.output<typeof Evidence>;

export const Incident = z.object({
  id: Id,
  kind: z.enum(RULE_KINDS),
  topic: z.string(),
  group: z.string(),
  state: z.enum(["firing", "cleared"]),
  since: Time,
  clearedAt: Time.nullable(),
  summary: z.string(),
  ...Evidence.shape,
  link: z.string(),
});
export type Incident = z.output<typeof Incident>;

export const NOTICE_STATES = ["waiting", "sent", "failed"] as const;

export const Notice = z.object({
  id: Id,
  channel: z.string(),
  incident: Incident.describe("As it stood when the notice was made."),
  state: z.enum(NOTICE_STATES),
  outdated: z.boolean().describe("It failed and has been overtaken by events, so it cannot be sent again."),
  attempts: z.number(),
  error: z.string().nullable().describe("Of the last attempt that failed."),
  createdAt: Time,
  nextAttemptAt: Time.nullable(),
  sentAt: Time.nullable(),
});
export type Notice = z.output<typeof Notice>;
