import { ACCESS_LIMITS, normalUserName } from "../../contract/access.ts";
import { DAY_MS, LIMITS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime } from "../../contract/values.ts";
import { deleteSession, insertSession } from "../../db/access/sessions.ts";
import { updateUser } from "../../db/access/users.ts";
import { audit } from "./audit.ts";
import type { AccessContext } from "./authenticate.ts";
import { tryPassword } from "./guess-limit.ts";
import { digestOf, newSecret } from "./secrets.ts";

const SESSION_MS = 14 * DAY_MS;
/** Room for any IP address, and within the column whatever a proxy sends. */
const ADDRESS_LENGTH = 64;

export async function signIn(
  access: AccessContext,
  name: string,
  password: string,
  clientAddress: string,
): Promise<{ session: string; expiresAt: string }> {
  const wrong = new Problem("unauthenticated", "The name or the password is wrong.");
  if (name.length > LIMITS.keyBytes || password.length > ACCESS_LIMITS.passwordBytes) throw wrong;
  const address = clientAddress.slice(0, ADDRESS_LENGTH);
  const user = await tryPassword(access, normalUserName(name), password, address);
  if (!user) throw wrong;
  const session = newSecret("session");
  const now = access.clock.now();
  await access.db.transaction(async (tx) => {
    if (!(await updateUser(tx, user, { signedInAt: now }))) throw wrong;
    await insertSession(tx, { digest: digestOf(session), userId: user.id, expiresAt: now + SESSION_MS });
    audit(access, tx, user, { action: "user.sign-in", target: user.name, detail: { address } });
  });
  return { session, expiresAt: isoTime(now + SESSION_MS) };
}

export async function signOut(access: AccessContext, session: string): Promise<void> {
  if (await deleteSession(access.db, digestOf(session))) access.authenticator.recheck();
}
