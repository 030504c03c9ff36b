import { ACCESS_LIMITS, normalUserName } from "../../contract/access.ts";
import { DAY_MS, LIMITS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { deleteSession, insertSession } from "../../db/access/sessions.ts";
import { type UserRow, updateUser } from "../../db/access/users.ts";
import type { Transaction } from "../../db/session.ts";
import type { Ground } from "../ground/ground.ts";
import { audit } from "./audit.ts";
import type { AccessContext } from "./authenticate.ts";
import { tryPassword } from "./guess-limit.ts";
import { digestOf, newSecret } from "./secrets.ts";

const SESSION_MS = 14 * DAY_MS;
/** Room for any IP address, and within the column whatever a proxy sends. */
const ADDRESS_LENGTH = 64;

export interface OpenedSession {
  session: string;
  lifeMs: number;
}

/** Gives undefined if the user has gone, or has another password by now. */
export async function openSession(
  ground: Ground,
  tx: Transaction,
  user: UserRow,
  lifeMs: number,
  clientAddress: string,
): Promise<OpenedSession | undefined> {
  const session = newSecret("session");
  const now = ground.clock.now();
  if (!(await updateUser(tx, user, { signedInAt: now }))) return undefined;
  await insertSession(tx, { digest: digestOf(session), userId: user.id, expiresAt: now + lifeMs });
  const detail = { address: clientAddress.slice(0, ADDRESS_LENGTH), ...user.identity };
  audit(ground, tx, user, { action: "user.sign-in", target: user.name, detail });
  return { session, lifeMs };
}

export async function signIn(
  access: AccessContext,
  name: string,
  password: string,
  clientAddress: string,
): Promise<OpenedSession> {
  const wrong = new Problem("unauthenticated", "The name or the password is wrong.");
  if (name.length > LIMITS.keyBytes || password.length > ACCESS_LIMITS.passwordBytes) throw wrong;
  const address = clientAddress.slice(0, ADDRESS_LENGTH);
  const user = await tryPassword(access, normalUserName(name), password, address);
  const opened = user && (await access.db.transaction((tx) => openSession(access, tx, user, SESSION_MS, address)));
  if (!opened) throw wrong;
  return opened;
}

export async function signOut(access: AccessContext, session: string): Promise<void> {
  if (await deleteSession(access.db, digestOf(session))) access.authenticator.recheck();
}
