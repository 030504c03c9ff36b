import { Problem } from "../../contract/problem.ts";
import { Name } from "../../contract/values.ts";

const MOST_NAMED = 5;

export function checkTopicName(topic: string): void {
  const fault = Name.safeParse(topic).error?.issues[0]?.message;
  if (fault) throw new Problem("invalid_request", `A topic's name ${fault}.`);
}

/** The client puts unrelated things in one call. This gathers why some are refused, so that the others can go on. */
export class Refusals {
  private readonly reasons = new Set<string>();

  get any(): boolean {
    return this.reasons.size > 0;
  }

  /** Gives undefined if the step is refused for good. A failure that may pass is thrown. */
  async unlessRefused<Result>(subject: string, step: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof Problem) || error.status >= 429) throw error;
      this.reasons.add(`${subject.slice(0, 200)}: ${error.message}`);
      return undefined;
    }
  }

  toString(): string {
    const more = this.reasons.size > MOST_NAMED ? [`And ${this.reasons.size - MOST_NAMED} more.`] : [];
    return [...[...this.reasons].slice(0, MOST_NAMED), ...more].join(" ");
  }

  throwIfAny(summary: string): void {
    if (this.any) throw new Problem("invalid_request", `${summary} ${this}`);
  }
}
