import { randomUUID } from "node:crypto";
import type { TracedMessage } from "../contract/look/deliveries.ts";
import { Download } from "./handler.ts";

/** Writes each result and progress into the answer as it was sent, since parsing rounds long numbers and 19.90. */
export function withExactOutputs(message: TracedMessage): TracedMessage | Download {
  if (message.deliveries.every(({ resultText, progressText }) => resultText === null && progressText === null))
    return message;
  const mark = randomUUID();
  const sources = message.deliveries.flatMap(({ resultText, progressText }) => [resultText, progressText]);
  const deliveries = message.deliveries.map((delivery, index) => ({
    ...delivery,
    result: `${mark}:${2 * index}`,
    progress: `${mark}:${2 * index + 1}`,
  }));
  const json = JSON.stringify({ ...message, deliveries }).replace(
    new RegExp(`"${mark}:(\\d+)"`, "g"),
    (_, index: string) => sources[Number(index)] ?? "null",
  );
  return new Download(Buffer.from(json), { "content-type": "application/json; charset=utf-8" });
}
