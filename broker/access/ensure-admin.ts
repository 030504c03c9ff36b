import { lockAccess, markFirstTokenMade } from "../../db/access/state.ts";
import { readTokens } from "../../db/access/tokens.ts";
import { readUsers } from "../../db/access/users.ts";
import type { AccessContext } from "./authenticate.ts";
import { hashPassword, newPassword } from "./password-hash.ts";
import { issueToken } from "./tokens.ts";
import { addUser } from "./users.ts";

export interface AdminSecrets {
  token?: string;
  password?: string;
}

const FIRST_START = { name: "glassmq:start" };
const EVERYTHING = { topics: null, seesBodies: true };

/**
 * Makes the user `admin` if there are no users, and an admin token if none was given and there never was one.
 * Returns what it generated, which cannot be read again. Of nodes that start together, only one generates.
 */
export async function ensureAdmin(access: AccessContext, given: AdminSecrets): Promise<AdminSecrets> {
  const password = given.password ?? newPassword();
  const passwordHash = (await readUsers(access.db)).length === 0 ? await hashPassword(password) : undefined;
  return access.db.transaction(async (tx) => {
    const generated: AdminSecrets = {};
    const { firstTokenMade } = await lockAccess(tx);
    if (passwordHash && (await readUsers(tx)).length === 0) {
      await addUser(access, tx, FIRST_START, { name: "admin", passwordHash, role: "admin", ...EVERYTHING });
      if (given.password === undefined) generated.password = password;
    }
    if (given.token === undefined && !firstTokenMade && (await readTokens(tx)).length === 0) {
      const settings = { name: "admin", ...EVERYTHING, groups: null, expiresAt: null };
      generated.token = (await issueToken(access, tx, FIRST_START, { ...settings, scopes: ["admin"] })).token;
    }
    if (given.token === undefined) await markFirstTokenMade(tx);
    return generated;
  });
}
