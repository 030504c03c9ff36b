import { errorText } from "../ground/error-text.ts";
import type {
  AttemptCounts,
  Delivery,
  FullContext,
  Handler,
  Publisher,
  SubscribeOptions,
} from "../ground/interfaces.ts";
import type { HandlerScope } from "../ground/trace.ts";
import type { Attempt } from "./attempt.ts";
import type { Ack } from "./channel.ts";
import { decode, validate } from "./decode.ts";
import { forwardedCopy } from "./forward.ts";
import { fittingCause, isVerdict } from "./verdict.ts";

/** What an attempt came to: how it is counted, and what the broker is told. */
export interface Outcome extends Omit<Ack, "receipt"> {
  counted?: keyof AttemptCounts;
}

export const RELEASED: Outcome = { outcome: "release" };
const SUCCEEDED: Outcome = { outcome: "success", counted: "succeeded" };

/** What stays the same for all of a subscription's attempts. */
export interface Handling<Data> {
  handler: Handler<Data, FullContext>;
  options: SubscribeOptions<Data>;
  scope: HandlerScope;
  publisher: Publisher;
}

/** Runs the handler. It never rejects. */
export async function handle<Data>(
  attempt: Attempt,
  { handler, options, scope, publisher }: Handling<Data>,
): Promise<Outcome> {
  let ending: unknown;
  try {
    const delivery = decode(attempt.leased, options.raw);
    if (options.schema) delivery.data = await validate(delivery.data, options);
    ending = await scope.run(attempt.leased, () => handler(delivery as Delivery<Data>, attempt));
    if (!isVerdict(ending)) return SUCCEEDED;
  } catch (error) {
    ending = error;
  }
  if (!isVerdict(ending) || ending.decision.kind !== "forward") return withCause(outcomeOf(ending), ending, options);
  try {
    await publisher.publish(ending.decision.topic, forwardedCopy(attempt.leased, ending.decision.changes));
    return { outcome: "success", counted: "forwarded" };
  } catch (error) {
    return outcomeOf(error);
  }
}

/** Asks the subscription's `causeOf` about a failure that has not named its cause. */
function withCause(outcome: Outcome, ending: unknown, { causeOf }: Pick<SubscribeOptions, "causeOf">): Outcome {
  if (!causeOf || outcome.error === undefined || outcome.cause !== undefined) return outcome;
  try {
    return { ...outcome, cause: fittingCause(causeOf(isVerdict(ending) ? (ending.cause ?? ending.message) : ending)) };
  } catch {
    // The handler's own error matters more than a fault in `causeOf`.
    return outcome;
  }
}

/** The outcome of something thrown, or of a verdict. */
export function outcomeOf(ending: unknown): Outcome {
  if (!isVerdict(ending)) return { outcome: "retry", counted: "failed", error: errorText(ending) };
  const { kind, ...fields } = ending.decision;
  if (kind === "duplicate") return { outcome: "success", counted: "duplicates" };
  if (kind === "success") return { ...SUCCEEDED, ...fields };
  if (kind === "release") return { outcome: "release", counted: "released", ...fields };
  const error = errorText(ending.cause ?? ending.message);
  if (kind === "retry") return { outcome: "retry", counted: "failed", error, ...fields };
  return { outcome: "dead", counted: "dead", error, ...fields };
}
