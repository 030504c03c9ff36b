import { normalUserName, type PasswordChange } from "../../contract/access.ts";
import { Problem } from "../../contract/problem.ts";
import { deleteGuessesAt } from "../../db/access/guesses.ts";
import { deleteSessionsOf } from "../../db/access/sessions.ts";
import { readUsers, type UserRow, updateUser } from "../../db/access/users.ts";
import type { Transaction } from "../../db/session.ts";
import type { Actor } from "./actor.ts";
import { audit } from "./audit.ts";
import type { AccessContext } from "./authenticate.ts";
import { tryPassword } from "./guess-limit.ts";
import { hashPassword } from "./password-hash.ts";
import { digestOf } from "./secrets.ts";

export function belongsToProvider(name: string): Problem {
  const detail = `"${name}" signs in by single sign-on, so has no password here, and the provider gives the role.`;
  return new Problem("conflict", detail, { reason: "provider_user", name });
}

/** Also ends the user's sessions, but for the one that asks, and lifts a sign-in limit. */
export async function replacePassword(
  access: AccessContext,
  tx: Transaction,
  by: Pick<Actor, "name" | "session">,
  user: UserRow,
  passwordHash: string,
): Promise<void> {
  if (!(await updateUser(tx, user, { passwordHash }))) {
    throw new Problem("conflict", `Someone else has just changed "${user.name}". Try again.`);
  }
  await deleteSessionsOf(tx, user.id, by.session?.digest);
  await deleteGuessesAt(tx, digestOf(user.name));
  audit(access, tx, by, { action: "user.password", target: user.name });
}

export async function changePassword(
  access: AccessContext,
  actor: Actor,
  change: PasswordChange,
): Promise<{ changed: true }> {
  if (!actor.session) {
    throw new Problem("forbidden", "A token has no password. An admin sets a user's with PUT /users/{name}.");
  }
  if (actor.session.singleSignOn) throw belongsToProvider(actor.name);
  const user = await tryPassword(access, actor.name, change.currentPassword, `user:${actor.name}`);
  if (!user)
    throw new Problem("invalid_request", "The current password is wrong.", {
      field: "currentPassword",
      rule: "right_password",
    });
  const passwordHash = await hashPassword(change.newPassword);
  await access.db.transaction((tx) => replacePassword(access, tx, actor, user, passwordHash));
  access.authenticator.recheck();
  return { changed: true };
}

/** For whoever holds the database itself, and so needs no other proof. */
export async function resetPassword(access: AccessContext, name: string, password: string): Promise<void> {
  const all = await readUsers(access.db);
  const user = all.find((row) => row.name === normalUserName(name));
  if (!user) {
    const admins = all.filter(({ role, identity }) => role === "admin" && !identity).map((admin) => admin.name);
    const cure = admins.length > 0 ? `The admins are: ${admins.join(", ")}.` : "Start the broker once to make one.";
    throw new Problem("not_found", `There is no user "${name}". ${cure}`);
  }
  if (user.identity) throw belongsToProvider(user.name);
  const passwordHash = await hashPassword(password);
  await access.db.transaction((tx) => replacePassword(access, tx, { name: "glassmq:cli" }, user, passwordHash));
}
