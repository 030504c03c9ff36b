import type { Outcome } from "../../contract/console-host.ts";
import { randomToken } from "./random-token.ts";

export interface WriteRequest {
  /** Equal for equal requests. */
  text: string;
  /** It publishes a message, which no other write takes back. */
  publishes: boolean;
}

/** Gives each write a key, by which the broker tells a repeat from a new write. */
export class WriteKeys {
  /** The writes that are on their way, or that may have taken effect without saying so. */
  private readonly unanswered = new Map<string, WriteRequest & { key: string }>();

  /** A request that is sent again before it has had a clear answer keeps its key. */
  async send<Value>(request: WriteRequest, action: (key: string) => Promise<Outcome<Value>>): Promise<Outcome<Value>> {
    const key = this.unanswered.get(request.text)?.key ?? randomToken();
    this.unanswered.set(request.text, { ...request, key });
    const earlier = [...this.unanswered.values()];
    const outcome = await action(key);
    // A refusal does not say what became of an earlier attempt, and the key of a refused write can be used again.
    if (outcome.ok || outcome.problem.reason === "answer_lost") this.unanswered.delete(request.text);
    // This write may have undone an earlier one: after "Archive" and "Restore", "Archive" is a new write.
    if (outcome.ok) for (const { text, publishes } of earlier) if (!publishes) this.unanswered.delete(text);
    return outcome;
  }
}
