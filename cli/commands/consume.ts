import { hostname } from "node:os";
import type { Command } from "commander";
import { ownGroup } from "../../client/consume/broadcast.ts";
import { httpChannel, type Leased } from "../../client/consume/channel.ts";
import { hasCode, isPassing } from "../../client/ground/error.ts";
import { STDERR_LOG } from "../../client/ground/log.ts";
import { Outage } from "../../client/ground/outage.ts";
import { groupPath } from "../../client/ground/paths.ts";
import type { SubscribeOptions } from "../../client/index.ts";
import { durationMs, pastTime, positiveInteger } from "../arguments.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { interruption } from "../interrupt.ts";
import { notice, printable } from "../output.ts";

interface ConsumeFlags extends BrokerFlags {
  group?: string;
  from?: string;
  max?: number;
  idle?: number;
}

const BATCH = 100;
const LEAVE_MS = 2000;

export function consumeCommand(): Command {
  return brokerCommand("consume")
    .description("Print a topic's messages as they come.")
    .argument("<topic>")
    .argument("[group]", "the same as --group")
    .option("--group <name>", "take and acknowledge this group's deliveries; without it, watch and take from nobody")
    .option("--from <start>", "where a new group starts: earliest, latest, a time or a duration ago", start)
    .option("--max <count>", "stop after this many", positiveInteger)
    .option("--idle <duration>", "stop when nothing has come for this long", durationMs)
    .action((topic: string, group: string | undefined, flags: ConsumeFlags) => {
      if (group !== undefined && (flags.group ?? group) !== group) throw new Error("Give the group once.");
      return consume(topic, { group, ...flags });
    });
}

function start(text: string): string {
  return /^(earliest|latest)$/i.test(text.trim()) ? text.trim().toLowerCase() : pastTime(text);
}

async function consume(topic: string, flags: ConsumeFlags): Promise<void> {
  const { group, from } = flags;
  const api = new BrokerApi(flags);
  const create = from === undefined ? undefined : { from };
  if (group && !create) await noteIfNew(api, topic, group);
  if (group) return print(api, { topic, group, create }, flags);
  const watch = ownGroup({ topic, name: "watch", create: { ...create, expiresAfterMs: 30_000 } });
  try {
    await print(api, watch, flags);
  } finally {
    // Until it is gone, a publisher that awaits every group would wait for it. If this fails, it expires.
    const path = `${groupPath(topic, watch.group)}?force=true`;
    await api.connection.send({ method: "DELETE", path, signal: AbortSignal.timeout(LEAVE_MS) }).catch(() => {});
  }
}

/** A pull creates its group, so a slip in the name would leave one behind that collects every message. */
async function noteIfNew({ connection }: BrokerApi, topic: string, group: string): Promise<void> {
  await connection.send({ method: "GET", path: groupPath(topic, group) }).catch((error: unknown) => {
    if (hasCode(error, "group_not_found"))
      notice(`"${topic}" has no group "${group}" yet. Once created, it collects messages until you delete it.`);
  });
}

/** Pulls by hand, since a subscription takes deliveries ahead and `--max` must take no more than it prints. */
async function print(api: BrokerApi, options: SubscribeOptions, flags: ConsumeFlags): Promise<void> {
  const name = { consumer: `cli-${hostname()}-${process.pid}`, version: undefined };
  const channel = httpChannel(api.connection, options, name);
  const stopping = interruption();
  const outage = new Outage(STDERR_LOG, "pulling");
  let idle: NodeJS.Timeout | undefined;
  for (let left = flags.max ?? Number.POSITIVE_INFINITY, begun = false; left > 0 && !stopping.signal.aborted; ) {
    let deliveries: Leased[];
    try {
      ({ deliveries } = await channel.pull(Math.min(left, BATCH), stopping.signal));
      outage.end();
    } catch (error) {
      if (!begun || !isPassing(error)) throw error;
      await outage.wait(error, stopping.signal);
      continue;
    }
    if (!begun && process.stderr.isTTY) process.stderr.write(`Reading ${options.topic} as group ${options.group}.\n`);
    if (deliveries.length > 0) {
      clearTimeout(idle);
      await write(deliveries.map((delivery) => line(delivery, flags)).join(""));
      const acks = deliveries.map(({ receipt }) => JSON.stringify({ receipt, outcome: "success" }));
      await channel.ack(acks.map((json) => ({ json, count: 1 })));
    }
    if (flags.idle !== undefined && (!begun || deliveries.length > 0)) {
      idle = setTimeout(() => stopping.abort(), flags.idle).unref();
    }
    left -= deliveries.length;
    begun = true;
  }
}

function line({ receipt: _, ...message }: Leased, { json }: ConsumeFlags): string {
  const body = message.data ?? message.dataBase64 ?? "";
  if (json) return `${JSON.stringify(message)}\n`;
  return `${process.stdout.isTTY ? printable(body) : body}\n`;
}

/** Resolves once the text has left this process: only then may its messages be acknowledged. */
function write(text: string): Promise<void> {
  return new Promise((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve())));
}
