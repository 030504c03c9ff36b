import { timingSafeEqual } from "node:crypto";
import { MINUTE_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { RIGHTS, RIGHTS_OF_ROLE, rightsOfScopes } from "../../contract/rights.ts";
import { findSessions } from "../../db/access/sessions.ts";
import { findTokens, markTokensUsed } from "../../db/access/tokens.ts";
import type { Ground } from "../ground/ground.ts";
import type { Actor } from "./actor.ts";
import { ActorCache } from "./actor-cache.ts";
import { couldBeSecret } from "./secrets.ts";

export interface Credentials {
  token?: string;
  session?: string;
}

/** Whoever holds the token that this node was started with. It is never stored, so it ends with the process. */
export const START_TOKEN_ACTOR: Actor = { name: "admin-token", rights: RIGHTS, topics: null, seesBodies: true };

async function actorsOfTokens(ground: Ground, digests: string[]): Promise<Map<string, Actor>> {
  const now = ground.clock.now();
  const live = (await findTokens(ground.db, digests)).filter(({ expiresAt }) => expiresAt === null || expiresAt > now);
  const unmarked = live.filter(({ usedAt }) => (usedAt ?? 0) < now - MINUTE_MS).map(({ id }) => id);
  if (unmarked.length > 0) {
    markTokensUsed(ground.db, unmarked, now).catch((err: unknown) => ground.log.debug({ err }, "token use not noted"));
  }
  return new Map(
    live.map(({ id, digest, name, scopes, topics, groups, seesBodies }) => [
      digest,
      {
        name: `token:${name}`,
        rights: rightsOfScopes(scopes),
        topics,
        groups: groups ?? undefined,
        seesBodies,
        tokenId: id,
      },
    ]),
  );
}

async function actorsOfSessions(ground: Ground, digests: string[]): Promise<Map<string, Actor>> {
  const rows = await findSessions(ground.db, digests);
  return new Map(
    rows
      .filter(({ session }) => session.expiresAt > ground.clock.now())
      .map(({ session: { digest }, user: { name, role, topics, seesBodies, identity } }) => [
        digest,
        {
          name,
          rights: RIGHTS_OF_ROLE[role],
          topics,
          seesBodies,
          session: { digest, role, singleSignOn: identity ? true : undefined },
        },
      ]),
  );
}

/** Finds whose token or session a secret is. */
export class Authenticator {
  private readonly startToken: Buffer;
  private readonly caches: Record<"token" | "session", ActorCache>;

  constructor(ground: Ground) {
    this.startToken = Buffer.from(ground.options.token ?? "");
    this.caches = {
      token: new ActorCache((digests) => actorsOfTokens(ground, digests)),
      session: new ActorCache((digests) => actorsOfSessions(ground, digests)),
    };
  }

  async authenticate({ token, session }: Credentials): Promise<Actor> {
    if (token && this.isStartToken(token)) return START_TOKEN_ACTOR;
    const kind = token ? "token" : "session";
    const secret = token || session;
    if (!secret) throw new Problem("unauthenticated", "Send a token in the header Authorization: Bearer TOKEN.");
    const actor = couldBeSecret(kind, secret) && (await this.caches[kind].find(secret));
    if (actor) return actor;
    throw new Problem(
      "unauthenticated",
      token ? "The token is wrong, revoked or expired. Ask an admin for one." : "The session has ended. Sign in again.",
    );
  }

  /** Call it after committing a change to users, sessions or tokens. Other nodes find out by themselves. */
  recheck(): void {
    this.caches.token.distrust();
    this.caches.session.distrust();
  }

  private isStartToken(token: string): boolean {
    const given = Buffer.from(token);
    return given.length === this.startToken.length && timingSafeEqual(given, this.startToken);
  }
}

/** What the verbs that change users, sessions and tokens are handed. */
export interface AccessContext extends Ground {
  readonly authenticator: Authenticator;
}
