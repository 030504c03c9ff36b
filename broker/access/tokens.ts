import { ACCESS_LIMITS, type NewToken, type Token } from "../../contract/access.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { lockAccess } from "../../db/access/state.ts";
import { deleteToken, insertToken, readTokens, type TokenRow } from "../../db/access/tokens.ts";
import type { Transaction } from "../../db/session.ts";
import { type Actor, authorize } from "./actor.ts";
import { audit } from "./audit.ts";
import type { AccessContext } from "./authenticate.ts";
import { checkGrant, isWithin } from "./grants.ts";
import { type IdPage, pageOfAll } from "./page.ts";
import { digestOf, newSecret } from "./secrets.ts";

type TokenSettings = Pick<TokenRow, "name" | "scopes" | "topics" | "groups" | "seesBodies" | "expiresAt">;

const HINT_LENGTH = 8;

function present({ digest: _, ...row }: TokenRow): Token {
  return {
    ...row,
    id: String(row.id),
    createdAt: isoTime(row.createdAt),
    expiresAt: isoTimeOrNull(row.expiresAt),
    usedAt: isoTimeOrNull(row.usedAt),
  };
}

export async function issueToken(
  access: AccessContext,
  tx: Transaction,
  by: Pick<Actor, "name">,
  { name, ...grant }: TokenSettings,
): Promise<Token & { token: string }> {
  const token = newSecret("token");
  const row = await insertToken(tx, {
    name,
    ...grant,
    digest: digestOf(token),
    hint: token.slice(0, HINT_LENGTH),
    createdBy: by.name,
    createdAt: access.clock.now(),
    usedAt: null,
  });
  const detail = { ...grant, expiresAt: isoTimeOrNull(grant.expiresAt) };
  audit(access, tx, by, { action: "token.create", target: name, detail });
  return { ...present(row), token };
}

export async function createToken(
  access: AccessContext,
  actor: Actor,
  input: NewToken,
): Promise<Token & { token: string }> {
  authorize(actor, "admin");
  const settings: TokenSettings = {
    name: input.name,
    scopes: [...new Set(input.scopes)],
    topics: input.topics ? [...new Set(input.topics)] : null,
    groups: input.groups ? [...new Set(input.groups)] : null,
    seesBodies: input.seesBodies ?? true,
    expiresAt: input.expiresAt ?? null,
  };
  checkGrant(actor, settings, settings.scopes);
  if (settings.groups && settings.scopes.some((scope) => scope !== "publish" && scope !== "consume")) {
    throw new Problem("invalid_request", '"groups" can limit only a token whose scopes are consume and publish.');
  }
  if (settings.expiresAt !== null && settings.expiresAt <= access.clock.now()) {
    throw new Problem("invalid_request", '"expiresAt" is in the past. Give a later time, or leave it out.', {
      field: "expiresAt",
      rule: "future",
    });
  }
  return access.db.transaction(async (tx) => {
    await lockAccess(tx);
    const all = await readTokens(tx);
    if (all.some(({ name }) => name === input.name)) {
      throw new Problem("conflict", `There is already a token "${input.name}". Choose another name.`, {
        reason: "name_taken",
        name: input.name,
      });
    }
    if (all.length >= ACCESS_LIMITS.tokens) {
      throw new Problem("limit_exceeded", `The limit of ${ACCESS_LIMITS.tokens} tokens is reached. Revoke one first.`, {
        reason: "too_many",
        max: ACCESS_LIMITS.tokens,
      });
    }
    return issueToken(access, tx, actor, settings);
  });
}

export async function listTokens(
  access: AccessContext,
  actor: Actor,
  page: IdPage,
): Promise<{ tokens: Token[]; nextCursor: string | null }> {
  authorize(actor, "admin");
  const visible = (await readTokens(access.db)).filter((token) => isWithin(actor, token));
  const { rows, nextCursor } = pageOfAll(visible, page);
  return { tokens: rows.map(present), nextCursor };
}

export async function revokeToken(access: AccessContext, actor: Actor, id: string): Promise<{ revoked: true }> {
  authorize(actor, "admin");
  await access.db.transaction(async (tx) => {
    await lockAccess(tx);
    const token = (await readTokens(tx)).find((row) => row.id === Number(id) && isWithin(actor, row));
    if (!token) throw new Problem("not_found", `There is no token with the id ${id}. It may be revoked already.`);
    await deleteToken(tx, token.id);
    audit(access, tx, actor, { action: "token.revoke", target: token.name });
  });
  access.authenticator.recheck();
  return { revoked: true };
}
