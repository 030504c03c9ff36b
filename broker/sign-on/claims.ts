import { ACCESS_LIMITS, normalUserName } from "../../contract/access.ts";
import { ROLES, type Role } from "../../contract/rights.ts";
import type { OidcOptions } from "../ground/ground.ts";

export type Claims = Record<string, unknown> & { iss: string; sub: string };

const EVERYONE = "*";
const NAME_CLAIMS = ["preferred_username", "email", "name", "sub"];

function member(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, name)
    ? (value as Record<string, unknown>)[name]
    : undefined;
}

/** A claim by its whole name, which may be a URL, or else by a path such as `realm_access.roles`. */
export function claimAt(claims: Claims, name: string): unknown {
  return member(claims, name) ?? name.split(".").reduce(member, claims);
}

/** Providers give one value, a list, or an object whose keys are the roles. */
function valuesOf(claim: unknown): string[] {
  if (claim == null) return [];
  if (typeof claim !== "object") return [String(claim)];
  return Array.isArray(claim) ? claim.map(String) : Object.keys(claim);
}

/** The ID token's claims win. Either source's `email_verified` counts only for the address that it gives itself. */
export function withUserInfo(idToken: Claims, info: Record<string, unknown>): Claims {
  const merged = { ...info, ...idToken };
  const addressIn = ({ email }: Record<string, unknown>): string => String(email).toLowerCase();
  const witness = [idToken, info].find(
    (source) => source.email_verified !== undefined && addressIn(source) === addressIn(merged),
  );
  return { ...merged, email_verified: witness?.email_verified };
}

/** Some providers let people enter any address. Some give this claim as text. */
export function hasUnverifiedRole(claims: Claims, { roleClaim }: OidcOptions): boolean {
  return roleClaim === "email" && claims.email_verified !== true && claims.email_verified !== "true";
}

/** The highest role that the claim gives. */
export function roleOf(claims: Claims, options: OidcOptions): Role | undefined {
  const { roleClaim, roles } = options;
  const byEmail = roleClaim === "email";
  const values = hasUnverifiedRole(claims, options) ? [] : valuesOf(claimAt(claims, roleClaim));
  const comparable = (value: string): string => (byEmail ? value.toLowerCase() : value);
  const held = new Set([EVERYONE, ...values.map(comparable)]);
  return ROLES.findLast((role) => roles[role].some((value) => held.has(comparable(value))));
}

/** The name that the console and the audit log show. What a user's name cannot hold becomes `_`. */
export function nameOf(claims: Claims, { nameClaim }: OidcOptions): string {
  for (const claim of nameClaim ? [nameClaim, ...NAME_CLAIMS] : NAME_CLAIMS) {
    const value = claimAt(claims, claim);
    if (typeof value !== "string" && typeof value !== "number") continue;
    const name = normalUserName(String(value))
      .replace(/[^\p{L}\p{M}\p{N}_.@+-]+/gu, "_")
      .replace(/^[^\p{L}\p{N}]+/u, "");
    if (name) return [...name].slice(0, ACCESS_LIMITS.nameLength).join("");
  }
  return "user";
}
