import { findNodeAtLocation, type JSONPath, parseTree } from "jsonc-parser";
import { z } from "zod";
import { Ack, Extend, Pull } from "./consume.ts";
import { parseJson } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { Problem } from "./problem.ts";
import { validate } from "./validate.ts";
import { list, utf8Length } from "./values.ts";

const AnyAcks = list(z.unknown(), 0, LIMITS.batch);
const AckRequest = z.strictObject({ acks: AnyAcks });
const PullRequest = Pull.extend({ acks: AnyAcks.nullish() });

/** Reads values of a request as the text that was sent, so that `19.90` and long numbers stay as they are. */
function sourceReader(source: string): (path: JSONPath, field: string) => string {
  let tree: ReturnType<typeof parseTree>;
  return (path, field) => {
    tree ??= parseTree(source);
    const node = tree && findNodeAtLocation(tree, path);
    const json = node ? source.slice(node.offset, node.offset + node.length) : "null";
    if (utf8Length(json) <= LIMITS.outputBytes) return json;
    throw new Problem(
      "too_large",
      `"${field}" is over the limit of ${LIMITS.outputBytes} bytes. Store it elsewhere and send a link.`,
    );
  };
}

function attempt<Value>(read: () => Value): Value | Problem {
  try {
    return read();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

/**
 * Afterwards every `result` is JSON text. An ack that is not valid is replaced by its problem, so that it does not sink
 * the others; only if none is valid is the request refused.
 */
function readAcks(source: string, list: readonly unknown[]): (Ack | Problem)[] {
  const sourceAt = sourceReader(source);
  const read = (given: unknown, index: number): Ack => {
    const ack = validate(Ack, given, "body", ["acks", index]);
    if (ack.result !== undefined)
      ack.result = ack.result === null ? undefined : sourceAt(["acks", index, "result"], `acks[${index}].result`);
    return ack;
  };
  const acks = list.map((given, index) => attempt(() => read(given, index)));
  if (acks[0] instanceof Problem && acks.every((ack) => ack instanceof Problem)) throw acks[0];
  return acks;
}

export function readAckBody(source: string): { acks: (Ack | Problem)[] } {
  return { acks: readAcks(source, validate(AckRequest, parseJson(source), "body").acks) };
}

export function readPullBody(source: string): Omit<Pull, "acks"> & { acks?: (Ack | Problem)[] } {
  const pull = validate(PullRequest, parseJson(source), "body");
  return { ...pull, acks: pull.acks ? readAcks(source, pull.acks) : undefined };
}

function progressPaths({ receipts, progress }: Extend): (JSONPath | undefined)[] {
  if (Array.isArray(progress) && progress.length === receipts.length)
    return progress.map((value, index) => (value === null ? undefined : ["progress", index]));
  const names = new Set(typeof progress === "object" && progress !== null ? Object.keys(progress) : []);
  const byReceipt = receipts.some((receipt) => names.has(receipt));
  return receipts.map((receipt) =>
    !byReceipt ? ["progress"] : names.has(receipt) ? ["progress", receipt] : undefined,
  );
}

/** Reads a request to extend leases. Afterwards `progress`, if given, has JSON text or nothing for each receipt. */
export function readExtendBody(source: string): Extend {
  const extend = validate(Extend, parseJson(source), "body");
  if (extend.progress == null) return { ...extend, progress: undefined };
  const sourceAt = sourceReader(source);
  const progress = progressPaths(extend).map((path) => path && sourceAt(path, "progress"));
  if (progress.reduce((sum, json) => sum + (json?.length ?? 0), 0) <= LIMITS.requestBytes)
    return { ...extend, progress };
  throw new Problem(
    "too_large",
    `"progress" for all these receipts is over the limit of ${LIMITS.requestBytes} bytes. Send less.`,
  );
}
