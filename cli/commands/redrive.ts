import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { pause } from "../../client/ground/outage.ts";
import type { OperationReceipt } from "../../contract/operations.ts";
import { operationRoutes } from "../../contract/routes/operations.ts";
import { durationMs, positiveInteger, positiveNumber, repeated } from "../arguments.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { addFilterFlags, type FilterFlags, filterOf } from "../filter-flags.ts";
import { withCauseFound } from "../find-cause.ts";
import { interruption } from "../interrupt.ts";
import { count, counted, oneLine, Progress, print, report, table } from "../output.ts";

interface RedriveFlags extends BrokerFlags, FilterFlags {
  id?: string[];
  resume?: string;
  rate?: number;
  tryFirst?: number;
  wait?: number;
  yes?: boolean;
}

const POLL_MS = 250;
const EXIT_DEAD_AGAIN = 2;

export function redriveCommand(): Command {
  return addFilterFlags(brokerCommand("redrive"))
    .description("Preview dead letters, send them again at a set rate, and report how they fared.")
    .option("--id <id>", "this message, in place of a topic; may be repeated", repeated)
    .option("--resume <operation>", "start an earlier preview, or go on after --try-first")
    .option("--rate <number>", "deliveries a second", positiveNumber)
    .option("--try-first <count>", "pause after this many", positiveInteger)
    .option("--wait <duration>", "how long to wait for the outcomes afterwards (default 30s)", durationMs)
    .option("-y, --yes", "start without asking")
    .action(redrive);
}

async function redrive(topic: string | undefined, flags: RedriveFlags): Promise<void> {
  const api = new BrokerApi(flags);
  const found = await freeze(api, topic, flags);
  const params = { id: found.id };
  const progress = new Progress();
  const follow = async (
    receipt: OperationReceipt,
    goesOn: (latest: OperationReceipt) => boolean,
  ): Promise<OperationReceipt> => {
    let latest = receipt;
    while (goesOn(latest)) {
      progress.show(latest.state === "preparing" ? `Found ${count(latest.total)} so far` : summary(latest));
      await pause(POLL_MS);
      latest = await api.call(operationRoutes.getOperation, { params });
    }
    progress.clear();
    return latest;
  };

  let receipt = await follow(found, ({ state }) => state === "preparing");
  if (receipt.total === 0 && receipt.state !== "paused")
    return report(flags, receipt, "Nothing matches, so there is nothing to redrive.");
  if (flags.resume === undefined) {
    if (!flags.json) print(preview(receipt));
    if (!flags.yes && !(await confirmed(flags))) {
      return report(
        flags,
        receipt,
        `Nothing was changed. To redrive exactly these: glassmq redrive --resume ${found.id}`,
      );
    }
  }

  const { signal } = interruption();
  const body = { ratePerSecond: flags.rate, tryFirst: flags.tryFirst };
  const changesPace = receipt.state === "running" && (flags.rate ?? flags.tryFirst) !== undefined;
  if (receipt.state === "draft" || receipt.state === "paused" || changesPace) {
    receipt = await api.call(operationRoutes.startOperation, { params, body });
  }
  const isUnderWay = ({ state }: OperationReceipt): boolean => state === "running" || state === "preparing";
  receipt = await follow(receipt, (latest) => isUnderWay(latest) && !signal.aborted);
  if (isUnderWay(receipt)) receipt = await api.call(operationRoutes.pauseOperation, { params });
  const until = performance.now() + (flags.wait ?? 30_000);
  receipt = await follow(receipt, ({ outcomes }) => outcomes.open > 0 && performance.now() < until && !signal.aborted);
  report(flags, receipt, summary(receipt) + nextStep(receipt));
  if (receipt.outcomes.dead > 0) process.exitCode = EXIT_DEAD_AGAIN;
}

async function freeze(api: BrokerApi, topic: string | undefined, flags: RedriveFlags): Promise<OperationReceipt> {
  const filter = filterOf(topic, flags);
  const { group, state, ...others } = filter;
  const isGiven = (value: unknown): boolean => value !== undefined;
  if ([filter.topic, flags.id, flags.resume].filter(isGiven).length !== 1) {
    throw new Error("Give one of a topic, --id and --resume.");
  }
  // A filter that was passed over would redrive more than was meant.
  if (!filter.topic && Object.values(flags.id ? others : filter).some(isGiven)) {
    throw new Error("Filters go with a topic. --id takes only --group and --state, and --resume takes none.");
  }
  if (flags.resume !== undefined) {
    const earlier = await api.call(operationRoutes.getOperation, { params: { id: flags.resume } });
    if (earlier.action !== "redrive") throw new Error(`Operation ${earlier.id} is a ${earlier.action}, not a redrive.`);
    return earlier;
  }
  const set = flags.id
    ? { deliveries: flags.id.map((id) => ({ id, group, state })) }
    : { filter: await withCauseFound(api, filter) };
  const pace = { ratePerSecond: flags.rate, tryFirst: flags.tryFirst };
  return api.call(operationRoutes.createOperation, { body: { action: "redrive", ...set, ...pace } });
}

function preview({ total, sample, ignored, suggestedRatePerSecond }: OperationReceipt): string {
  const rows = sample.map(({ id, group, key, preview }) => ["", id, group, key ?? "", oneLine(preview ?? "", 60)]);
  return [
    `${counted(total, "delivery", "deliveries")} to redrive${total > rows.length ? ", such as" : ""}:`,
    table(rows),
    ...(ignored > 0
      ? [`${count(ignored)} of them have a cause that is marked as ignored. --no-ignored leaves those out.`]
      : []),
    ...(suggestedRatePerSecond ? [`To go at the recent pace of its consumers: --rate ${suggestedRatePerSecond}`] : []),
  ].join("\n");
}

async function confirmed({ json }: BrokerFlags): Promise<boolean> {
  if (json || !process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Redrive them? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function summary({
  total,
  applied,
  skipped,
  outcomes: { succeeded, dead, cancelled, open },
}: OperationReceipt): string {
  const others = { "dead again": dead, cancelled, "still open": open };
  const parts = Object.entries(others).flatMap(([word, number]) => (number > 0 ? `, ${count(number)} ${word}` : []));
  const passedOver = skipped > 0 ? ` ${count(skipped)} skipped, having changed since the preview.` : "";
  return `${count(applied)} of ${count(total)} redriven: ${count(succeeded)} succeeded${parts.join("")}.${passedOver}`;
}

function nextStep({ id, state, outcomes }: OperationReceipt): string {
  if (state === "paused") return `\nPaused. To go on: glassmq redrive --resume ${id}`;
  return outcomes.open > 0 ? `\nTo look again: glassmq redrive --resume ${id}` : "";
}
