import { Problem } from "../../contract/problem.ts";
import type { Authenticator } from "./authenticate.ts";

const CHECK_EVERY_MS = 500;

/** Lets a long poll or a connection end when its token is revoked. The timer runs only while there are some. */
export class Revocations {
  private readonly authenticator: Authenticator;
  private readonly listeners = new Map<string, Set<() => void>>();
  private timer: NodeJS.Timeout | undefined;

  constructor(authenticator: Authenticator) {
    this.authenticator = authenticator;
  }

  /** Returns what stops the watch. */
  watch(token: string, listener: () => void): () => void {
    const listeners = this.listeners.get(token) ?? new Set();
    this.listeners.set(token, listeners.add(listener));
    this.timer ??= setTimeout(() => this.checkAll(), CHECK_EVERY_MS).unref();
    return () => void listeners.delete(listener);
  }

  private checkAll(): void {
    for (const [token, listeners] of this.listeners) {
      if (listeners.size === 0) this.listeners.delete(token);
      else {
        this.authenticator.authenticate({ token }).catch((error: unknown) => {
          if (!(error instanceof Problem && error.code === "unauthenticated")) return;
          for (const listener of listeners) listener();
          listeners.clear();
        });
      }
    }
    this.timer = this.listeners.size > 0 ? setTimeout(() => this.checkAll(), CHECK_EVERY_MS).unref() : undefined;
  }
}
