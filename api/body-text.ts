import type { FastifyRequest } from "fastify";
import { Problem } from "../contract/problem.ts";

const decoder = new TextDecoder("utf-8", { fatal: true });

export function bodyTextOf({ body, headers }: FastifyRequest): string {
  try {
    return decoder.decode(body as Buffer | undefined);
  } catch {
    if (/gzip|deflate|br|zstd/i.test(headers["content-encoding"] ?? ""))
      throw new Problem("invalid_json", "The body is compressed. Send plain JSON, without a Content-Encoding.");
    throw new Problem("invalid_json", "The body is not UTF-8. Send UTF-8 JSON, with any other bytes in dataBase64.");
  }
}
