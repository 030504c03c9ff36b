import { clearTimeout, setTimeout } from "node:timers";
import type { Call } from "../ground/call.ts";
import { GlassMQError, isPassing, LONGEST_TIMER_MS, wholeNumber } from "../ground/error.ts";
import { LAST_ANSWER_MS } from "../ground/grace.ts";
import { awaitResult, type DeliveryState, type Finished, type WaitOptions } from "./await-result.ts";

type Send = (call: Call, deadline: number) => Promise<{ deliveries: DeliveryState[] }>;

/** One wait for a message's result. Its time, its signal or `close` ends it, whatever the broker does. */
export class Wait {
  readonly #options: WaitOptions;
  readonly #ending = new AbortController();
  #messageId: string | undefined;
  #isClosed = false;

  constructor(options: WaitOptions) {
    this.#options = options;
  }

  async run<Result>(findId: () => string | Promise<string>, send: Send): Promise<Finished<Result>> {
    const { signal, timeoutMs = 30_000 } = this.#options;
    const deadline = performance.now() + wholeNumber("timeoutMs", Math.ceil(timeoutMs), 0, LONGEST_TIMER_MS);
    signal?.throwIfAborted();
    const ending = this.#ending.signal;
    const ended = new Promise<never>((_, reject) => ending.addEventListener("abort", () => reject(ending.reason)));
    const abort = (): void => this.#ending.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    // A broker that answers tells where the message stands, so it gets a moment more.
    const timer = setTimeout(
      () => this.#ending.abort(this.#timedOut()),
      Math.min(timeoutMs + LAST_ANSWER_MS, LONGEST_TIMER_MS),
    );
    try {
      return await Promise.race([this.#follow<Result>(findId, send, deadline), ended]);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** A publish that is under way is finished first, so that the error can name its message. */
  close(): void {
    this.#isClosed = true;
    const messageId = this.#messageId;
    if (messageId === undefined) return;
    const text = `The client was closed before message ${messageId} finished.`;
    this.#ending.abort(new GlassMQError("closed", text, { messageId }));
  }

  async #follow<Result>(
    findId: () => string | Promise<string>,
    send: Send,
    deadline: number,
  ): Promise<Finished<Result>> {
    const { signal } = this.#ending;
    const id = await findId();
    this.#messageId = id;
    if (this.#isClosed) this.close();
    signal.throwIfAborted();
    try {
      return await awaitResult((call) => send(call, deadline), id, { ...this.#options, signal }, deadline);
    } catch (error) {
      throw isPassing(error) && performance.now() >= deadline ? this.#timedOut(error) : error;
    }
  }

  #timedOut(cause?: unknown): GlassMQError {
    const messageId = this.#messageId;
    const text = messageId ? `about message ${messageId}` : "to the publish. The message may still be stored";
    return new GlassMQError("timeout", `The wait ran out with no answer from the broker ${text}.`, {
      messageId,
      cause,
    });
  }
}
