import { createHash } from "node:crypto";
import { type Command, Option } from "commander";
import type { FilterQueryInput } from "../contract/filter.ts";
import { STATES } from "../contract/states.ts";
import { pastTime } from "./arguments.ts";
import { notice } from "./output.ts";

export type FilterFlags = Omit<FilterQueryInput, "version"> & {
  consumerVersion?: string;
  includeArchived?: boolean;
  errorText?: string;
};

/** Adds the topic, as an argument or a flag, and the flags that pick deliveries. */
export function addFilterFlags(command: Command): Command {
  const time = "a date, a time, or a duration ago such as 2h";
  return command
    .argument("[topic]")
    .option("--topic <name>", "the same as the argument")
    .option("--group <name>", "only this group's deliveries")
    .addOption(new Option("--state <state>", "only those in this state").choices(STATES))
    .option(
      "--error <cause>",
      "only those whose last error has this cause: its fingerprint, the start of that, or its text",
    )
    .addOption(
      new Option("--error-text <text>", "only those whose last error is exactly this, stack included").conflicts(
        "errorDigest",
      ),
    )
    .option("--error-digest <digest>", "the same by the text's digest, which show prints")
    .option("--no-ignored", "leave out causes that are marked as ignored")
    .option("--field <path>", "only those where this field, such as data.customer.id or headers.tenant,")
    .option("--equals <value>", "has this value")
    .option("--key <key>", "only messages with this key")
    .option("--text <text>", "only bodies that contain this")
    .option("--from <time>", `published at or after: ${time}`, pastTime)
    .option("--to <time>", "published before", pastTime)
    .option("--last-attempt-from <time>", "last tried at or after", pastTime)
    .option("--last-attempt-to <time>", "last tried before", pastTime)
    .option("--consumer-version <version>", "only those last tried by this version")
    .option("--archived", "only archived deliveries")
    .addOption(new Option("--include-archived", "archived deliveries too").conflicts("archived"));
}

/** As the filter `errorDigest` takes it. */
export function digestOf(errorText: string): string {
  return createHash("sha256").update(errorText).digest("hex").slice(0, 16);
}

function checkSpan(fromFlag: string, from: unknown, toFlag: string, to: unknown): void {
  if (!(Date.parse(String(from)) >= Date.parse(String(to)))) return;
  const hint = "A duration means that long ago, and a date means the start of that day.";
  throw new Error(`${fromFlag} (${from}) must be before ${toFlag} (${to}), or nothing can match. ${hint}`);
}

export function filterOf(argument: string | undefined, flags: FilterFlags): FilterQueryInput {
  if (argument !== undefined && flags.topic !== undefined) throw new Error("Give the topic once.");
  const { group, state, error, key, text, from, to, lastAttemptFrom, lastAttemptTo } = flags;
  checkSpan("--from", from, "--to", to);
  checkSpan("--last-attempt-from", lastAttemptFrom, "--last-attempt-to", lastAttemptTo);
  if (flags.archived) notice("--archived looks only in the archive. To look in both places, use --include-archived.");
  const archived = flags.includeArchived ? "any" : flags.archived;
  const named = {
    topic: argument ?? flags.topic,
    version: flags.consumerVersion,
    field: flags.field,
    equals: flags.equals,
  };
  const errorDigest = flags.errorText === undefined ? flags.errorDigest : digestOf(flags.errorText);
  // Commander makes a flag that starts with --no- true when it is absent.
  const ignored = flags.ignored === false ? false : undefined;
  return {
    ...named,
    group,
    state,
    error,
    errorDigest,
    ignored,
    key,
    text,
    from,
    to,
    lastAttemptFrom,
    lastAttemptTo,
    archived,
  };
}
