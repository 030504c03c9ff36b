import { ACCESS_LIMITS, type Me, type NewUser, type User, type UserChange } from "../../contract/access.ts";
import { checkExistence, checkUnchanged, nameTaken } from "../../contract/expected-rules.ts";
import { Problem } from "../../contract/problem.ts";
import { RIGHTS_OF_ROLE } from "../../contract/rights.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { deleteSessionsOf } from "../../db/access/sessions.ts";
import { lockAccess } from "../../db/access/state.ts";
import { deleteUserRow, insertUser, readUsers, type UserRow, updateUser } from "../../db/access/users.ts";
import type { Transaction } from "../../db/session.ts";
import type { Ground } from "../ground/ground.ts";
import { type Actor, authorize } from "./actor.ts";
import { audit } from "./audit.ts";
import type { AccessContext } from "./authenticate.ts";
import { START_TOKEN_ACTOR } from "./authenticate.ts";
import { checkGrant, isWithin } from "./grants.ts";
import { type IdPage, pageOfAll } from "./page.ts";
import { hashPassword } from "./password-hash.ts";
import { belongsToProvider, replacePassword } from "./passwords.ts";

type UserSettings = Pick<UserRow, "role" | "topics" | "seesBodies">;

const DEFAULTS: UserSettings = { role: "viewer", topics: null, seesBodies: true };

function present({ name, role, topics, seesBodies, createdAt, signedInAt, identity }: UserRow): User {
  const times = { createdAt: isoTime(createdAt), signedInAt: isoTimeOrNull(signedInAt) };
  return { name, role, topics, seesBodies, ...times, ...(identity && { singleSignOn: true }) };
}

function grantedSettings(actor: Actor, before: UserSettings, change: UserChange): UserSettings {
  const { role = before.role, topics = before.topics, seesBodies = before.seesBodies } = change;
  const settings = {
    role: role ?? DEFAULTS.role,
    topics: topics && [...new Set(topics)],
    seesBodies: seesBodies ?? DEFAULTS.seesBodies,
  };
  checkGrant(actor, settings, RIGHTS_OF_ROLE[settings.role]);
  return settings;
}

function isFullAdmin({ role, topics }: UserSettings): boolean {
  return role === "admin" && topics === null;
}

/** Admins of single sign-on do not count, as the provider may be down or take their role away. */
function keepAnAdmin(all: UserRow[], leaving: UserRow): void {
  const admins = all.filter((user) => isFullAdmin(user) && !user.identity);
  if (admins.length !== 1 || admins[0] !== leaving) return;
  const detail = `"${leaving.name}" is the last admin of all topics who has a password. Make another user one first.`;
  throw new Problem("conflict", detail, { reason: "last_admin", name: leaving.name });
}

/** Runs a change with every user at hand, while no other such change runs. */
export async function changeUsers<Result>(
  access: AccessContext,
  work: (tx: Transaction, all: UserRow[]) => Promise<Result>,
): Promise<Result> {
  const result = await access.db.transaction(async (tx) => {
    await lockAccess(tx);
    return work(tx, await readUsers(tx));
  });
  access.authenticator.recheck();
  return result;
}

export async function addUser(
  access: AccessContext,
  tx: Transaction,
  by: Pick<Actor, "name">,
  { name, passwordHash, ...settings }: UserSettings & Pick<UserRow, "name" | "passwordHash">,
): Promise<UserRow> {
  audit(access, tx, by, { action: "user.create", target: name, detail: settings });
  return insertUser(tx, { name, passwordHash, ...settings, createdAt: access.clock.now(), signedInAt: null });
}

/** Also ends the user's sessions. */
export async function removeUser(
  ground: Ground,
  tx: Transaction,
  by: Pick<Actor, "name">,
  user: UserRow,
): Promise<void> {
  await deleteUserRow(tx, user.id);
  await deleteSessionsOf(tx, user.id);
  audit(ground, tx, by, { action: "user.delete", target: user.name });
}

async function saveUser(
  access: AccessContext,
  actor: Actor,
  name: string,
  change: UserChange,
  mayExist: boolean,
): Promise<User> {
  authorize(actor, "admin");
  const passwordHash = change.password && (await hashPassword(change.password));
  return changeUsers(access, async (tx, all) => {
    const user = all.find((row) => row.name === name);
    if (user ? !mayExist || !isWithin(actor, user) : name === START_TOKEN_ACTOR.name) throw nameTaken(name);
    checkExistence(change.expected, name, user !== undefined);
    if (user?.identity) throw belongsToProvider(name);
    if (user) checkUnchanged(present(user), change);
    const settings = grantedSettings(actor, user ?? DEFAULTS, change);
    if (!user) {
      if (!passwordHash) throw new Problem("invalid_request", `"password" is required, as "${name}" is a new user.`);
      if (all.length >= ACCESS_LIMITS.users) {
        throw new Problem("limit_exceeded", `The limit of ${ACCESS_LIMITS.users} users is reached. Delete one first.`, {
          reason: "too_many",
          max: ACCESS_LIMITS.users,
        });
      }
      return present(await addUser(access, tx, actor, { name, passwordHash, ...settings }));
    }
    if (!isFullAdmin(settings)) keepAnAdmin(all, user);
    await updateUser(tx, user, settings);
    audit(access, tx, actor, { action: "user.update", target: name, detail: settings });
    if (passwordHash) await replacePassword(access, tx, actor, user, passwordHash);
    return present({ ...user, ...settings });
  });
}

export function createUser(access: AccessContext, actor: Actor, { name, ...change }: NewUser): Promise<User> {
  return saveUser(access, actor, name, change, false);
}

export function putUser(access: AccessContext, actor: Actor, name: string, change: UserChange): Promise<User> {
  return saveUser(access, actor, name, change, true);
}

export async function deleteUser(access: AccessContext, actor: Actor, name: string): Promise<{ deleted: true }> {
  authorize(actor, "admin");
  return changeUsers(access, async (tx, all) => {
    const user = all.find((row) => row.name === name && isWithin(actor, row));
    if (!user) throw new Problem("not_found", `There is no user "${name}".`);
    keepAnAdmin(all, user);
    await removeUser(access, tx, actor, user);
    return { deleted: true };
  });
}

export async function listUsers(
  access: AccessContext,
  actor: Actor,
  page: IdPage,
): Promise<{ users: User[]; nextCursor: string | null }> {
  authorize(actor, "admin");
  const visible = (await readUsers(access.db)).filter((user) => isWithin(actor, user));
  const { rows, nextCursor } = pageOfAll(visible, page);
  return { users: rows.map(present), nextCursor };
}

export function describeActor({ name, rights, topics, groups, seesBodies, session }: Actor): Me {
  const me = { name, role: session?.role ?? null, rights: [...rights], topics: topics && [...topics], seesBodies };
  return { ...me, ...(groups && { groups: [...groups] }), ...(session?.singleSignOn && { singleSignOn: true }) };
}
