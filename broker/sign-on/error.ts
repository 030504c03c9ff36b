import type { SignOnFailure, SignOnReason } from "../../contract/sign-on.ts";

const DETAIL_LENGTH = 300;

/** Why someone could not sign in. The message is for the log, and `failure` for that person. */
export class SignOnError extends Error {
  override readonly name = "SignOnError";
  readonly failure: SignOnFailure;

  constructor(reason: SignOnReason, detail = "", message = detail) {
    super(message);
    this.failure = { reason, detail: detail.slice(0, DETAIL_LENGTH).toWellFormed() };
  }
}
