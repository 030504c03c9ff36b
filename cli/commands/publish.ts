import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { fitting } from "../../client/ground/batcher.ts";
import { isPassing } from "../../client/ground/error.ts";
import type { Connection } from "../../client/http/connection.ts";
import type { Published } from "../../client/index.ts";
import { awaitResult } from "../../client/publish/await-result.ts";
import { Producer } from "../../client/publish/producer.ts";
import { LIMITS } from "../../contract/limits.ts";
import { durationMs, positiveInteger } from "../arguments.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { interruption } from "../interrupt.ts";
import { type FileOptions, readMessageFile } from "../message-file.ts";
import { type FieldFlags, fieldOptions, messageOf } from "../message-flags.ts";
import type { MessageLine } from "../message-lines.ts";
import { count, counted, notice, oneLine, Progress, report } from "../output.ts";

interface PublishFlags extends BrokerFlags, FieldFlags, FileOptions {
  wait?: number;
}

export function publishCommand(): Command {
  const wait = new Option("--wait <duration>", "wait this long for it to be handled, and print its result");
  const fields = [...fieldOptions(), wait.argParser(durationMs)];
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
    const { connection } = new BrokerApi(flags);
    if (body !== undefined) {
      if (flags.file !== undefined) throw new Error("Give a body or --file, not both.");
      return publishBody(connection, topic, body, flags);
    }
    const stray = fields.find((option) => option.attributeName() in flags);
    if (stray)
      throw new Error(`${stray.long} goes with a body. With a file, put that field in each line or in a column.`);
    if (flags.file === undefined && process.stdin.isTTY) throw new Error("Give a body or --file, or pipe lines in.");
    const input = flags.file === undefined || flags.file === "-" ? process.stdin : createReadStream(flags.file);
    return publishLines(new Producer(connection, {}), topic, readMessageFile(await buffer(input), flags), flags);
  });
}

function send(producer: Producer, topic: string, json: string, messages: number): Promise<Published[]> {
  return new Promise((resolve, reject) => producer.add(topic, json, messages, resolve, reject));
}

async function publishBody(connection: Connection, topic: string, data: string, flags: PublishFlags): Promise<void> {
  const message = messageOf(data, flags);
  const [published] = (await send(new Producer(connection, {}), topic, JSON.stringify(message), 1)) as [Published];
  const { id, duplicate, groups } = published;
  const fate = published.cancelled ? ", which was cancelled" : published.deleted ? ", which was deleted" : "";
  const text = duplicate
    ? `Not stored: it repeats the dedup key of message ${id}${fate}.`
    : `Published message ${id} as ${message.contentType ?? "text"}. It reached ${counted(groups, "group")}.`;
  if (flags.wait === undefined) return report(flags, published, text);

  if (!flags.json) notice(text);
  const progress = new Progress();
  const onProgress = (value: unknown, group: string): void =>
    progress.show(`${group}: ${oneLine(JSON.stringify(value))}`);
  const options = { onProgress: process.stderr.isTTY ? onProgress : undefined };
  const finished = await awaitResult(
    (call) => connection.persist(call),
    id,
    options,
    performance.now() + flags.wait,
  ).finally(() => progress.clear());
  const { results } = finished;
  const shown = Object.keys(results).length > 1 ? results : finished.result;
  report(flags, { ...published, ...finished }, JSON.stringify(shown ?? null));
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
      throw new Error(withProgress(error as Error, batch, done), { cause: error });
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
