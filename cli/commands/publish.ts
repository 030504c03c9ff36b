import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { type Command, InvalidArgumentError, Option } from "commander";
import { fitting } from "../../client/ground/batcher.ts";
import { isPassing } from "../../client/ground/error.ts";
import type { NewMessage, Published } from "../../client/index.ts";
import { Producer } from "../../client/publish/producer.ts";
import { LIMITS } from "../../contract/limits.ts";
import { durationMs, positiveInteger, time } from "../arguments.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { interruption } from "../interrupt.ts";
import { type FileOptions, readMessageFile } from "../message-file.ts";
import { contentTypeOf, type MessageLine } from "../message-lines.ts";
import { count, counted, Progress, report } from "../output.ts";

type FieldFlags = Pick<NewMessage, "key" | "routingKey" | "orderKey" | "dedupKey" | "contentType" | "deliverAt"> & {
  header?: Record<string, string>;
  delay?: number;
  ttl?: number;
};

interface PublishFlags extends BrokerFlags, FieldFlags, FileOptions {}

export function publishCommand(): Command {
  const fields = [
    new Option("--key <key>", "what people search by"),
    new Option("--routing-key <key>", "matched by group filters"),
    new Option("--order-key <key>", "messages that share it are handled in order"),
    new Option("--dedup-key <key>", "a second message with it is not stored"),
    new Option("--content-type <type>", "default application/json if the body is a JSON object or array"),
    new Option("--header <name=value>", "may be repeated").argParser(withHeader),
    new Option("--delay <duration>", "such as 30s or 15m").argParser(durationMs),
    new Option("--deliver-at <time>", "such as 2030-01-31 09:00").argParser(time).conflicts("delay"),
    new Option("--ttl <duration>", "how long it may wait").argParser(durationMs),
  ];
  const maxBodyBytes = new Option("--max-body-bytes <bytes>", "the broker's limit, for checking lines")
    .env("GLASSMQ_MAX_BODY_BYTES")
    .argParser(positiveInteger)
    .default(LIMITS.bodyBytes);
  const command = brokerCommand("publish")
    .description("Publish one body, or JSON Lines or CSV from a file or standard input.")
    .argument("<topic>")
    .argument("[body]", "the body of one message")
    .option("--file <path>", 'one message a line, as in {"data": {"n": 1}, "key": "SO-1"}, or CSV; - is standard input')
    .addOption(new Option("--format <format>", "default by the file's name and content").choices(["jsonl", "csv"]))
    .option("--delimiter <character>", "of CSV; default a comma, semicolon, tab or | as the header has it")
    .option("--row-as-body", "publish each CSV row as a JSON body, even if a column is called data");
  for (const option of [maxBodyBytes, ...fields]) command.addOption(option);

  return command.action(async (topic: string, body: string | undefined, flags: PublishFlags) => {
    const producer = new Producer(new BrokerApi(flags).connection, {});
    if (body !== undefined) {
      if (flags.file !== undefined) throw new Error("Give a body or --file, not both.");
      return publishBody(producer, topic, body, flags);
    }
    const stray = fields.find((option) => option.attributeName() in flags);
    if (stray)
      throw new Error(`${stray.long} goes with a body. With a file, put that field in each line or in a column.`);
    if (flags.file === undefined && process.stdin.isTTY) throw new Error("Give a body or --file, or pipe lines in.");
    const input = flags.file === undefined || flags.file === "-" ? process.stdin : createReadStream(flags.file);
    return publishLines(producer, topic, readMessageFile(await buffer(input), flags), flags);
  });
}

function withHeader(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("It must be name=value.");
  return { ...earlier, [name]: value };
}

function send(producer: Producer, topic: string, json: string, messages: number): Promise<Published[]> {
  return new Promise((resolve, reject) => producer.add(topic, json, messages, resolve, reject));
}

async function publishBody(producer: Producer, topic: string, data: string, flags: PublishFlags): Promise<void> {
  const { key, routingKey, orderKey, dedupKey, deliverAt, header: headers, delay: delayMs, ttl: ttlMs } = flags;
  const contentType = flags.contentType ?? contentTypeOf(data);
  const message: NewMessage = {
    data,
    contentType,
    key,
    routingKey,
    orderKey,
    dedupKey,
    headers,
    delayMs,
    deliverAt,
    ttlMs,
  };
  const [published] = (await send(producer, topic, JSON.stringify(message), 1)) as [Published];
  const text = published.duplicate
    ? `Not stored: it repeats the dedup key of message ${published.id}.`
    : `Published message ${published.id} as ${contentType ?? "text"}. It reached ${counted(published.groups, "group")}.`;
  report(flags, published, text);
}

/** One batch at a time, each whole or not at all, so that a failure can say exactly which lines were published. */
async function publishLines(
  producer: Producer,
  topic: string,
  lines: MessageLine[],
  flags: BrokerFlags,
): Promise<void> {
  const { signal } = interruption();
  const progress = new Progress();
  let done = 0;
  let duplicates = 0;
  while (done < lines.length) {
    const next = lines.slice(done, done + LIMITS.batch);
    const batch = next.slice(0, fitting(next));
    try {
      if (signal.aborted) throw new Error("Interrupted.");
      const published = await send(producer, topic, batch.map(({ json }) => json).join(), batch.length);
      duplicates += published.filter(({ duplicate }) => duplicate).length;
    } catch (error) {
      progress.clear();
      throw new Error(withProgress(error as Error, batch, done));
    }
    done += batch.length;
    progress.show(`Published ${count(done)} of ${count(lines.length)}`);
  }
  progress.clear();
  const repeats = duplicates > 0 ? ` ${count(duplicates)} more repeated a dedup key, and were not stored.` : "";
  const published = done - duplicates;
  report(flags, { published, duplicates }, `Published ${counted(published, "message")} to ${topic}.${repeats}`);
}

function withProgress(error: Error, batch: MessageLine[], done: number): string {
  const [first, last] = [batch[0]?.number, batch.at(-1)?.number];
  const cause = error.message.replace(/messages\[(\d+)\]\.?/, (_, index) => `line ${batch[Number(index)]?.number}: `);
  const before = done > 0 ? `All before line ${first} were published` : "No line was confirmed";
  return `${cause}\n${before}; ${isPassing(error) ? `lines ${first} to ${last} may have been stored` : "nothing else was stored"}.`;
}
