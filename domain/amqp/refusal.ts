import { DEFAULT_TOPIC } from "../../contract/amqp.ts";
import { Problem, type ProblemCode } from "../../contract/problem.ts";

/** AMQP's reply codes, each with the HTTP problem that stands for it. */
const REPLIES = {
  CONNECTION_FORCED: [320, "shutting_down"],
  ACCESS_REFUSED: [403, "forbidden"],
  NOT_FOUND: [404, "not_found"],
  RESOURCE_LOCKED: [405, "conflict"],
  PRECONDITION_FAILED: [406, "invalid_request"],
  FRAME_ERROR: [501, "invalid_request"],
  COMMAND_INVALID: [503, "invalid_request"],
  CHANNEL_ERROR: [504, "invalid_request"],
  UNEXPECTED_FRAME: [505, "invalid_request"],
  RESOURCE_ERROR: [506, "overloaded"],
  NOT_ALLOWED: [530, "forbidden"],
  NOT_IMPLEMENTED: [540, "not_applicable"],
  INTERNAL_ERROR: [541, "internal"],
} as const satisfies Record<string, [number, ProblemCode]>;

export type Reply = keyof typeof REPLIES;

/** A problem with its AMQP reply code. Where RabbitMQ refuses the same thing, the text is the one that clients know. */
export class Refusal extends Problem {
  readonly reply: Reply;
  readonly replyCode: number;

  constructor(reply: Reply, detail: string, code: ProblemCode = REPLIES[reply][1]) {
    super(code, detail);
    this.reply = reply;
    this.replyCode = REPLIES[reply][0];
  }
}

/** How a refusal names a queue or an exchange. */
export function resourceName(kind: "queue" | "exchange", name: string, topic: string): string {
  return `${kind} '${name}' in vhost '${topic === DEFAULT_TOPIC ? "/" : topic}'`;
}

export function refused(detail: string): Refusal {
  return new Refusal("PRECONDITION_FAILED", detail);
}
