import { ACCESS_LIMITS } from "../../contract/access.ts";
import type { Role } from "../../contract/rights.ts";
import { insertUser, type UserRow, updateUser } from "../../db/access/users.ts";
import type { Transaction } from "../../db/session.ts";
import { audit } from "../access/audit.ts";
import { START_TOKEN_ACTOR } from "../access/authenticate.ts";
import { removeUser } from "../access/users.ts";
import type { Ground } from "../ground/ground.ts";
import { SignOnError } from "./error.ts";

/** What the provider says about someone now. */
export interface Account {
  identity: NonNullable<UserRow["identity"]>;
  name: string;
  role: Role | undefined;
}

const SIGN_ON = { name: "glassmq:sign-on" };

/** A user is found by the provider's own id, never by name: a name must not open somebody else's user. */
function userOf(all: UserRow[], { identity: { issuer, subject } }: Account): UserRow | undefined {
  return all.find(({ identity }) => identity?.issuer === issuer && identity.subject === subject);
}

async function createUser(
  ground: Ground,
  tx: Transaction,
  all: UserRow[],
  { identity, name }: Account,
  role: Role,
): Promise<UserRow> {
  const holder = all.find((user) => user.name === name);
  if (holder ? !holder.identity : name === START_TOKEN_ACTOR.name) throw new SignOnError("local_name", name);
  if (holder?.identity?.issuer === identity.issuer) throw new SignOnError("taken_name", name);
  // A user of a former provider can never sign in again.
  if (holder) await removeUser(ground, tx, SIGN_ON, holder);
  else if (all.length >= ACCESS_LIMITS.users) throw new SignOnError("too_many_users", String(ACCESS_LIMITS.users));
  audit(ground, tx, SIGN_ON, { action: "user.create", target: name, detail: { role, ...identity } });
  const createdAt = ground.clock.now();
  return insertUser(tx, { name, role, identity, passwordHash: "", topics: null, seesBodies: true, createdAt });
}

/** Creates, changes or deletes the account's user to match the provider. Without a role there is no user. */
export async function syncUser(
  ground: Ground,
  tx: Transaction,
  all: UserRow[],
  account: Account,
): Promise<UserRow | undefined> {
  const user = userOf(all, account);
  const { role } = account;
  if (!role) {
    if (user) await removeUser(ground, tx, SIGN_ON, user);
    return undefined;
  }
  if (!user) return createUser(ground, tx, all, account, role);
  const isFree = account.name !== START_TOKEN_ACTOR.name && !all.some(({ name }) => name === account.name);
  const change = { name: isFree ? account.name : user.name, role };
  if (change.name === user.name && role === user.role) return user;
  await updateUser(tx, user, change);
  audit(ground, tx, SIGN_ON, { action: "user.update", target: user.name, detail: change });
  return { ...user, ...change };
}
