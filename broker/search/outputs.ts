import type { TracedDelivery } from "../../contract/look/deliveries.ts";
import { isFinished } from "../../contract/states.ts";
import type { Output } from "../../db/queue/outputs.ts";
import type { Delivery } from "../../domain/delivery.ts";

type OutputFacts = Pick<TracedDelivery, "result" | "resultText" | "progress" | "progressText">;

/** What the consumer has reported. A delivery that has been redriven has no result until it finishes again. */
export function outputsOf({ groupId, state, generation }: Delivery, outputs: readonly Output[]): OutputFacts {
  const textOf = (kind: Output["kind"]): string | null =>
    outputs.find((output) => output.groupId === groupId && output.kind === kind)?.json.toString() ?? null;
  const resultText = generation > 0 && !isFinished(state) ? null : textOf("result");
  const progressText = textOf("progress");
  return {
    result: JSON.parse(resultText ?? "null"),
    resultText,
    progress: JSON.parse(progressText ?? "null"),
    progressText,
  };
}
