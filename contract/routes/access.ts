import { z } from "zod";
import { AuditRecord, Me, NewToken, NewUser, PasswordChange, Token, User, UserChange, UserName } from "../access.ts";
import { Health } from "../health.ts";
import type { Routes } from "../route.ts";
import { Deleted, IdParams, idPageFields, Key, Name, NextCursor } from "../values.ts";

const UserParams = z.object({ name: UserName });

const AuditQuery = z.strictObject({
  ...idPageFields,
  actor: Key.optional(),
  topic: Name.optional(),
  action: Key.optional().describe("Such as group.update, or group for all that start so."),
});
export type AuditQuery = z.output<typeof AuditQuery>;

export const accessRoutes = {
  getMe: { method: "GET", path: "/me", summary: "Show who is asking, and with what rights.", response: Me },
  changePassword: {
    method: "POST",
    path: "/me/password",
    summary: "Change the signed-in user's own password. Only the console can call it.",
    body: PasswordChange,
    response: z.object({ changed: z.literal(true) }),
  },
  listUsers: {
    method: "GET",
    path: "/users",
    summary: "List console users, oldest first.",
    query: z.strictObject(idPageFields),
    response: z.object({ users: z.array(User), nextCursor: NextCursor }),
  },
  createUser: {
    method: "POST",
    path: "/users",
    summary: "Create a user, unless the name is taken.",
    status: 201,
    body: NewUser,
    response: User,
  },
  putUser: {
    method: "PUT",
    path: "/users/{name}",
    summary: "Create a user, or change the fields given. A new password signs the user out.",
    params: UserParams,
    body: UserChange,
    response: User,
  },
  deleteUser: {
    method: "DELETE",
    path: "/users/{name}",
    summary: "Delete a user. Tokens that the user made go on working.",
    params: UserParams,
    response: Deleted,
  },
  listTokens: {
    method: "GET",
    path: "/tokens",
    summary: "List API tokens, oldest first.",
    query: z.strictObject(idPageFields),
    response: z.object({ tokens: z.array(Token), nextCursor: NextCursor }),
  },
  createToken: {
    method: "POST",
    path: "/tokens",
    summary: "Create an API token. Only this answer holds its secret.",
    status: 201,
    body: NewToken,
    response: Token.extend({ token: z.string() }),
  },
  revokeToken: {
    method: "DELETE",
    path: "/tokens/{id}",
    summary: "Revoke a token, on every node within 5 seconds.",
    params: IdParams,
    response: z.object({ revoked: z.literal(true) }),
  },
  listAudit: {
    method: "GET",
    path: "/audit",
    summary: "List manual changes, newest first. The filters ignore letter case.",
    query: AuditQuery,
    response: z.object({ entries: z.array(AuditRecord), nextCursor: NextCursor }),
  },
  getHealth: {
    method: "GET",
    path: "/health",
    summary: "Nodes, the database's settings and sizes, upkeep, and what is wrong with them.",
    response: Health,
  },
} satisfies Routes;
