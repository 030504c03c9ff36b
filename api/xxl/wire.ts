import { visit } from "jsonc-parser";
import { z } from "zod";
import { parseJson } from "../../contract/json.ts";
import { LIMITS } from "../../contract/limits.ts";
import { HALF_SURROGATE, Key, list, Name } from "../../contract/values.ts";

/** Parses JSON, keeping as strings the 64-bit integers that a double would round. */
export function parseXxlJson(source: string): unknown {
  const value = parseJson(source);
  if (!/:\s*-?\d{16}/.test(source)) return value;
  let quoted = "";
  let copiedTo = 0;
  visit(source, {
    onLiteralValue(literal: unknown, offset: number, length: number): void {
      if (typeof literal !== "number" || Number.isSafeInteger(literal)) return;
      quoted += `${source.slice(copiedTo, offset)}"${source.slice(offset, offset + length)}"`;
      copiedTo = offset + length;
    },
  });
  return JSON.parse(quoted + source.slice(copiedTo));
}

const Long = z.union([z.int(), z.string().regex(/^-?\d{1,19}$/, "must be a 64-bit integer")], {
  error: "must be a 64-bit integer",
});
const Text = z.string().refine((text) => text.isWellFormed(), HALF_SURROGATE);

// Objects here are not strict, since clients may add fields.
export const RegistryRequest = z.object({
  appname: Name,
  instanceUuid: Key,
  topicList: list(z.string(), 0, LIMITS.batch)
    .nullish()
    .transform((topics) => topics ?? []),
});

export const PullRequest = RegistryRequest.extend({
  batchsize: z
    .int()
    .nullish()
    .transform((size) => (size && size > 0 ? Math.min(size, LIMITS.batch) : 100)),
});

/** Its items are read one by one, so that a bad one does not fail the others. */
export const ListRequest = z.object({ messageList: list(z.unknown(), 0, LIMITS.batch) });

export const ProducedMessage = z
  .object({ topic: z.string(), data: Text.nullish(), bizId: Long.nullish(), effectTime: Long.nullish() })
  .transform(({ topic, data, bizId, effectTime }) => ({
    topic,
    data: data ?? "",
    key: Number(bizId ?? 0) === 0 ? undefined : String(bizId),
    dueAt: Number(effectTime ?? 0),
  }));

const OUTCOMES = { 0: "release", 2: "success", 3: "retry", 4: "retry" } as const;
const DEFAULT_ERRORS: Record<number, string> = { 3: "The handler failed.", 4: "The handler timed out." };

export const ConsumeResult = z
  .object({
    id: Long,
    topic: z.string(),
    status: z.literal([0, 2, 3, 4]),
    consumeLog: z.string().nullish(),
    consumeInstanceUuid: Key.nullish(),
  })
  .refine(({ status, consumeInstanceUuid }) => status === 0 || consumeInstanceUuid, {
    path: ["consumeInstanceUuid"],
    error: "is required, unless the status is 0",
  })
  .transform(({ id, topic, status, consumeLog, consumeInstanceUuid }) => ({
    id: Number(id),
    topic,
    consumer: consumeInstanceUuid || null,
    outcome: OUTCOMES[status],
    error: DEFAULT_ERRORS[status] && (consumeLog || DEFAULT_ERRORS[status]),
  }));
