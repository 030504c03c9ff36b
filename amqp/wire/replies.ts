import type { Problem, ProblemCode } from "../../contract/problem.ts";
import { Refusal, type Reply } from "../../domain/amqp/refusal.ts";
import { type FieldsOf, METHODS, type MethodName } from "./methods.ts";

const REPLY_OF_PROBLEM: Partial<Record<ProblemCode, Reply>> = {
  unauthenticated: "ACCESS_REFUSED",
  forbidden: "ACCESS_REFUSED",
  not_found: "NOT_FOUND",
  topic_not_found: "NOT_FOUND",
  group_not_found: "NOT_FOUND",
  rate_limited: "RESOURCE_ERROR",
  overloaded: "RESOURCE_ERROR",
  shutting_down: "CONNECTION_FORCED",
};

export function toRefusal(problem: Problem): Refusal {
  if (problem instanceof Refusal) return problem;
  const reply = REPLY_OF_PROBLEM[problem.code] ?? (problem.status < 500 ? "PRECONDITION_FAILED" : "INTERNAL_ERROR");
  return new Refusal(reply, problem.message);
}

/** The others close the whole connection. */
export function closesOnlyChannel({ replyCode }: Refusal): boolean {
  return replyCode >= 400 && replyCode < 500;
}

/** `method` is the one that was refused. */
export function closeFields({ reply, replyCode, message }: Refusal, method?: MethodName): FieldsOf<"channel.close"> {
  const [classId, methodId] = method ? METHODS[method] : [0, 0];
  return { replyCode, replyText: `${reply} - ${message}`, classId, methodId };
}
