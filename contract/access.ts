import { z } from "zod";
import { FreeName } from "./amqp.ts";
import { expecting } from "./expected.ts";
import { ignored } from "./groups.ts";
import { breaks } from "./refusals.ts";
import { MIN_PASSWORD_LENGTH, RIGHTS, ROLES } from "./rights.ts";
import { Id, list, Name, Time, TimeInput, text } from "./values.ts";

export const ACCESS_LIMITS = { users: 1000, tokens: 1000, topics: 1000, nameLength: 60, passwordBytes: 1024 } as const;

/** People type their own name in any case, and phones add a capital and a space. */
export function normalUserName(typed: string): string {
  return typed.trim().normalize("NFC").toLowerCase();
}

const LOGIN_PATTERN = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+-]{0,59}$/u;
const LOGIN_RULE = breaks(
  "login_name",
  "must be 1 to 60 letters, digits or _ - . @ + and start with a letter or digit",
);

export const UserName = z
  .string()
  .overwrite(normalUserName)
  .refine((name) => LOGIN_PATTERN.test(name), LOGIN_RULE);

const TokenName = z
  .string()
  .trim()
  .refine((name) => LOGIN_PATTERN.test(name), LOGIN_RULE);

export const Password = text(ACCESS_LIMITS.passwordBytes).refine(
  (password) => password.length >= MIN_PASSWORD_LENGTH,
  breaks("min_length", `must have at least ${MIN_PASSWORD_LENGTH} characters`, { min: MIN_PASSWORD_LENGTH }),
);

const Topics = z.array(z.string()).nullable().describe("Null for all topics.");
const limitFields = {
  topics: list(Name, 1, ACCESS_LIMITS.topics).nullish().describe("Exact names. Left out, all topics."),
  seesBodies: z.boolean().nullish().describe("False hides message bodies. Only for those who can do nothing but read."),
};

export const Me = z.object({
  name: z.string(),
  role: z.enum(ROLES).nullable().describe("Null for a token."),
  rights: z.array(z.enum(RIGHTS)).describe("Every right held, those that another one brings included."),
  topics: Topics,
  groups: z.array(z.string()).optional().describe("Present for a token that is limited to these groups."),
  seesBodies: z.boolean(),
  singleSignOn: z.literal(true).optional().describe("Present for a user of the OpenID Connect provider."),
});
export type Me = z.output<typeof Me>;

const UserFacts = z.object({
  name: z.string(),
  singleSignOn: z.literal(true).optional().describe("Present if the OpenID Connect provider gives its name and role."),
  createdAt: Time,
  signedInAt: Time.nullable(),
});

export const User = z.object({ ...UserFacts.shape, role: z.enum(ROLES), topics: Topics, seesBodies: z.boolean() });
export type User = z.output<typeof User>;

const userFields = { role: z.enum(ROLES).nullish().describe("viewer unless given."), ...limitFields };

export const UserChange = z.strictObject({
  ...ignored(UserFacts.shape),
  ...userFields,
  password: Password.optional(),
  ...expecting(userFields),
});
export type UserChange = z.output<typeof UserChange>;

export const NewUser = z.strictObject({ name: UserName, ...userFields, password: Password });
export type NewUser = z.output<typeof NewUser>;

export const PasswordChange = z.strictObject({
  currentPassword: text(ACCESS_LIMITS.passwordBytes),
  newPassword: Password,
});
export type PasswordChange = z.output<typeof PasswordChange>;

export const Token = z.object({
  id: Id,
  name: z.string(),
  hint: z.string().describe("The first characters of the secret."),
  scopes: z.array(z.enum(RIGHTS)),
  topics: Topics,
  groups: z.array(z.string()).nullable().describe("Null for all groups."),
  seesBodies: z.boolean(),
  createdBy: z.string(),
  createdAt: Time,
  expiresAt: Time.nullable(),
  usedAt: Time.nullable().describe("To the minute."),
});
export type Token = z.output<typeof Token>;

export const NewToken = z.strictObject({
  name: TokenName,
  scopes: list(z.enum(RIGHTS), 1, RIGHTS.length),
  ...limitFields,
  groups: list(FreeName, 1, ACCESS_LIMITS.topics)
    .nullish()
    .describe("The groups that it may consume from. Left out, all."),
  expiresAt: TimeInput.nullish(),
});
export type NewToken = z.output<typeof NewToken>;

export const AuditRecord = z.object({
  id: Id,
  at: Time,
  actor: z.string(),
  action: z.string(),
  topic: z.string().nullable(),
  target: z.string(),
  detail: z.record(z.string(), z.unknown()).nullable(),
});
export type AuditRecord = z.output<typeof AuditRecord>;
