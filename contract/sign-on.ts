/** Where a browser begins single sign-on, and where the provider sends it back. */
export const SIGN_ON_START_PATH = "/sign-in/start";
export const SIGN_ON_CALLBACK_PATH = "/sign-in/callback";

export const SIGN_ON_REASONS = [
  "off",
  "unreachable",
  "expired",
  "denied",
  "refused",
  "invalid",
  "no_role",
  "local_name",
  "taken_name",
  "too_many_users",
  "unavailable",
] as const;
export type SignOnReason = (typeof SIGN_ON_REASONS)[number];

export interface SignOnFailure {
  reason: SignOnReason;
  /** What the reason is about: a name, a claim, or the provider's own words. */
  detail: string;
}

export type SignOnOutcome<Value> = { ok: true; value: Value } | { ok: false; failure: SignOnFailure };

/** What the browser keeps while it is at the provider. No node keeps anything, so any can take the answer. */
export interface SignOnAttempt {
  state: string;
  nonce: string;
  codeVerifier: string;
}
