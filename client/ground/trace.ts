import { AsyncLocalStorage } from "node:async_hooks";
import { PARENT_HEADERS } from "../../contract/links.ts";
import type { Message, NewMessage } from "./interfaces.ts";

/** After this many calls without a promise, a handler counts as synchronous. */
const SYNCHRONOUS_CALLS = 100;

type HandledMessage = Pick<Message, "id" | "topic" | "headers"> & { group?: string };

interface Handled {
  message: HandledMessage;
  /** The addresses of the broker that it came from, since an id means nothing to another broker. */
  broker: readonly unknown[];
}

const asyncHandled = new AsyncLocalStorage<Handled>();
let syncHandled: Handled | undefined;
let asyncHandlers = 0;

/**
 * Runs a handler so that what it publishes can name the message being handled. Before Node.js 24, async context slows
 * every promise in the process, so it is turned off while all handlers are synchronous.
 */
export class HandlerScope {
  readonly #broker: readonly unknown[];
  #synchronousCalls = 0;
  #isAsync = false;

  constructor(broker: readonly unknown[]) {
    this.#broker = broker;
    asyncHandlers++;
  }

  run(message: HandledMessage, handler: () => unknown): unknown {
    const handled = { message, broker: this.#broker };
    if (this.#isAsync) return asyncHandled.run(handled, handler);
    const wasSynchronous = this.#synchronousCalls === SYNCHRONOUS_CALLS;
    const ending =
      wasSynchronous && !message.headers?.traceparent
        ? runSynchronously(handled, handler)
        : asyncHandled.run(handled, handler);
    if (typeof (ending as PromiseLike<unknown> | undefined)?.then === "function" || message.headers?.traceparent) {
      this.#isAsync = true;
      if (wasSynchronous) asyncHandlers++;
    } else if (!wasSynchronous && ++this.#synchronousCalls === SYNCHRONOUS_CALLS && --asyncHandlers === 0) {
      asyncHandled.disable();
    }
    return ending;
  }
}

function runSynchronously(handled: Handled, handler: () => unknown): unknown {
  syncHandled = handled;
  try {
    return handler();
  } finally {
    syncHandled = undefined;
  }
}

/** Runs work that a handler may have started, but that does not belong to its message. */
export function outsideHandler<Result>(work: () => Result): Result {
  return asyncHandled.getStore() ? asyncHandled.run(undefined as never, work) : work();
}

/**
 * Adds the W3C trace headers: the message's own, else `traceparent`, else those of the message being handled. Inside a
 * handler it also names that message as the parent, unless `broker` is known to be another one.
 */
export function traced(message: NewMessage, traceparent?: string, broker?: readonly unknown[]): NewMessage {
  const handled = syncHandled ?? asyncHandled.getStore();
  if (!handled && !traceparent) return message;
  const headers = { ...message.headers };
  const trace = traceparent ? { traceparent } : handled?.message.headers;
  if (trace?.traceparent && !headers.traceparent) {
    headers.traceparent = trace.traceparent;
    if (trace.tracestate) headers.tracestate ??= trace.tracestate;
  }
  if (!handled) return { ...message, headers };
  // A handler may have passed on the headers of its own message.
  for (const name of Object.values(PARENT_HEADERS)) delete headers[name];
  if (!broker || broker.some((address) => handled.broker.includes(address))) {
    const { id, topic, group } = handled.message;
    headers[PARENT_HEADERS.id] = id;
    headers[PARENT_HEADERS.topic] = topic;
    if (group) headers[PARENT_HEADERS.group] = group;
  }
  return { ...message, headers };
}
