import { toDelivered } from "../../broker/queues/messages/delivered.ts";
import type { PublishOutcome } from "../../broker/queues/messages/publish.ts";
import type { Transport } from "../socket/transport.ts";
import type { Outbound } from "./writes.ts";

const NO_ROUTE = { replyCode: 312, replyText: "NO_ROUTE" };

const isAccepted = (outcome: PublishOutcome): boolean => outcome === "stored" || outcome === "unroutable";

/**
 * Returns what was mandatory and reached no queue, and confirms each run of equal outcomes with one frame. What reached
 * no queue gets a frame of its own, as in RabbitMQ, since clients wait for one after each return.
 */
export function answerPublishes(
  transport: Transport,
  channel: number,
  messages: readonly Outbound[],
  outcomes: readonly PublishOutcome[],
): void {
  let runLength = 0;
  for (const [index, outcome] of outcomes.entries()) {
    const { draft, sequence } = messages[index] as Outbound;
    if (outcome === "unroutable" && draft.mandatory) {
      const returned = toDelivered(draft);
      transport.send(channel, "basic.return", { ...NO_ROUTE, ...returned }, returned);
    }
    if (sequence === 0) continue;
    runLength++;
    if (outcome !== "unroutable" && outcomes[index + 1] === outcome) continue;
    transport.send(channel, isAccepted(outcome) ? "basic.ack" : "basic.nack", {
      deliveryTag: sequence,
      multiple: runLength > 1,
    });
    runLength = 0;
  }
}
