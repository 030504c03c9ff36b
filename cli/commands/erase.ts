import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import type { ErasedCounts, Erasure, ErasurePreview, SubjectInput } from "../../contract/erasure.ts";
import { erasureRoutes } from "../../contract/routes/erasure.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { interruption } from "../interrupt.ts";
import { count, counted, Progress, report, table } from "../output.ts";

interface EraseFlags extends BrokerFlags {
  key?: string;
  field?: string;
  equals?: string;
  topic?: string;
  allTopics?: boolean;
  reference?: string;
  yes?: boolean;
  status?: string;
}

const POLL_MS = 200;

export function eraseCommand(): Command {
  return brokerCommand("erase")
    .description("Remove every trace of the messages with a key or a field's value. It previews without --yes.")
    .option("--key <key>", "the messages with this key")
    .option("--field <path>", "or those that have --equals at this path, such as data.customer.id")
    .option("--equals <value>", "the whole value of --field")
    .option("--topic <topic>", "in this topic; their copies go too, wherever they are")
    .option("--all-topics", "or in every topic")
    .option("--reference <text>", "kept in the audit log, such as the number of the request")
    .option("-y, --yes", "erase; it cannot be undone")
    .addOption(
      new Option("--status <id>", "wait for an erasure that has been started").conflicts([
        ...["key", "field", "equals", "topic", "allTopics", "reference", "yes"],
      ]),
    )
    .action(erase);
}

function subjectOf({ key, field, equals, topic, allTopics }: EraseFlags): SubjectInput {
  const byField = [field, equals].filter((value) => value !== undefined).length;
  if (byField !== (key === undefined ? 2 : 0)) throw new Error("Give either --key, or --field and --equals.");
  if ((topic === undefined) === (allTopics === undefined)) throw new Error("Give either --topic or --all-topics.");
  return { key, field, equals, topic, allTopics };
}

async function erase(flags: EraseFlags): Promise<void> {
  const api = new BrokerApi(flags);
  if (flags.status !== undefined)
    return follow(api, flags, await api.call(erasureRoutes.getErasure, { params: { id: flags.status } }));
  const subject = subjectOf(flags);
  if (!flags.yes) return preview(api, flags, subject);
  return follow(
    api,
    flags,
    await api.call(erasureRoutes.createErasure, { body: { ...subject, reference: flags.reference } }),
  );
}

function searched({ searchedBackTo }: Erasure | ErasurePreview): string {
  return searchedBackTo ? `, searched back to ${searchedBackTo}` : "";
}

function byTopic({ topics }: ErasedCounts): string[] {
  const rows = topics.map((one) => ["", one.topic, one.messages, one.copies, one.deliveries, one.unfinished]);
  return rows.length > 0 ? [table([["", "TOPIC", "MESSAGES", "COPIES", "DELIVERIES", "UNFINISHED"], ...rows])] : [];
}

function previewText(found: ErasurePreview, { key, topic }: SubjectInput): string {
  const { messages, examples, unfinished, schedules, followers, elsewhere } = found;
  const notes = [
    unfinished > 0 && `${counted(unfinished, "unfinished delivery", "unfinished deliveries")} will be dropped.`,
    schedules > 0 && `${counted(schedules, "schedule")} would publish such a message, and will be deleted.`,
    followers > 0 && `Not included: ${counted(followers, "message")} published while one of these was handled.`,
    elsewhere > 0 && `Not included: ${counted(elsewhere, "message")} outside "${topic}". --all-topics includes them.`,
    found.searchesTexts
      ? "The value is also removed from error texts, causes, alerts, dedup keys, filters and the audit log."
      : "The value is too short to be looked for inside other messages' error texts and keys.",
  ];
  return [
    messages === 0
      ? `No message has this ${key == null ? "value" : "key"}. Case and spaces count.`
      : `${found.atLeast ? "At least " : ""}${counted(messages, "message")} to erase, such as ${examples.join(", ")}:`,
    ...byTopic(found),
    ...notes.filter((note) => note !== false),
    "Nothing was changed. Add --yes to erase. It cannot be undone.",
  ].join("\n");
}

async function preview(api: BrokerApi, flags: EraseFlags, subject: SubjectInput): Promise<void> {
  const progress = new Progress();
  let found = await api.call(erasureRoutes.previewErasure, { body: subject });
  while (found.nextCursor !== null) {
    progress.show(`${count(found.messages)} found${searched(found)}`);
    found = await api.call(erasureRoutes.previewErasure, { body: { ...subject, cursor: found.nextCursor } });
  }
  progress.clear();
  report(flags, found, previewText(found, subject));
}

async function follow(api: BrokerApi, flags: EraseFlags, started: Erasure): Promise<void> {
  const { signal } = interruption();
  const progress = new Progress();
  const { id } = started;
  const goesOn = `Erasure ${id} goes on in the broker. To wait for it: glassmq erase --status ${id}`;
  let erasure = started;
  while (erasure.state === "running") {
    if (signal.aborted) throw new Error(goesOn);
    progress.show(`Erasure ${id}: ${count(erasure.messages)} erased${searched(erasure)}`);
    await sleep(POLL_MS);
    erasure = await api.call(erasureRoutes.getErasure, { params: { id } }).catch((error: Error) => {
      throw Object.assign(error, { message: `${error.message}\n${goesOn}` });
    });
  }
  progress.clear();
  const { messages, schedules, traces } = erasure;
  const parts = `${counted(messages, "message")}, ${counted(schedules, "schedule")} and ${counted(traces, "other trace")}`;
  const lines = [`Erasure ${id} removed ${parts}.`, ...byTopic(erasure), "Backups and binary logs still hold them."];
  report(flags, erasure, lines.join("\n"));
}
