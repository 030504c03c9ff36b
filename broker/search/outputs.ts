import type { TracedDelivery } from "../../contract/look/deliveries.ts";
import type { Output } from "../../db/queue/outputs.ts";
import type { Delivery } from "../../domain/delivery.ts";

type OutputFacts = Pick<TracedDelivery, "result" | "resultText" | "progress" | "progressText">;

/** What the consumer has reported. */
export function outputsOf({ groupId }: Delivery, outputs: readonly Output[]): OutputFacts {
  const textOf = (kind: Output["kind"]): string | null =>
    outputs.find((output) => output.groupId === groupId && output.kind === kind)?.json.toString() ?? null;
  const resultText = textOf("result");
  const progressText = textOf("progress");
  return {
    result: JSON.parse(resultText ?? "null"),
    resultText,
    progress: JSON.parse(progressText ?? "null"),
    progressText,
  };
}
