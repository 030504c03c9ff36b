import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { Command } from "commander";
import { DEFAULT_TOPIC } from "../../contract/amqp.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { counted, report, table } from "../output.ts";
import { applyPlan, type Imported, planned } from "../rabbitmq/apply.ts";
import { readDefinitions } from "../rabbitmq/definitions.ts";
import { planImport, type Skipped } from "../rabbitmq/plan.ts";

interface ImportFlags extends BrokerFlags {
  rename?: [string, string][];
  dryRun?: boolean;
}

function addRename(text: string, earlier: [string, string][] = []): [string, string][] {
  const at = text.lastIndexOf("=");
  if (at < 0) throw new Error(`--rename takes VHOST=TOPIC, such as /prod=shop, not "${text}".`);
  return [...earlier, [text.slice(0, at), text.slice(at + 1)]];
}

function describe(topics: readonly Imported[], skipped: readonly Skipped[], dryRun: boolean): string {
  const heading = ["VIRTUAL HOST", "TOPIC", "EXCHANGES", "QUEUES", "BINDINGS", "POLICIES"];
  const rows = topics.map((one) => [one.virtualHost, one.topic, one.exchanges, one.queues, one.bindings, one.policies]);
  const renamed = topics.filter(
    ({ virtualHost, topic }) => topic !== (virtualHost === "/" ? DEFAULT_TOPIC : virtualHost),
  );
  const lines = skipped.map(
    ({ virtualHost, kind, name, reason }) =>
      `  ${kind} "${name}"${virtualHost === null ? "" : ` in ${virtualHost}`}: ${reason}`,
  );
  return [
    `${dryRun ? "It would import" : "Imported"}:\n${table([heading, ...rows])}`,
    ...renamed.map(
      ({ virtualHost, topic }) =>
        `The virtual host ${virtualHost} is now ${topic}. End its clients' URLs with /${encodeURIComponent(topic)}.`,
    ),
    ...(lines.length > 0 ? [`Not carried over (${counted(lines.length, "item")}):\n${lines.join("\n")}`] : []),
    "An export holds no messages. Let consumers empty the old queues.",
  ].join("\n\n");
}

export function importCommand(): Command {
  const rabbitmq = brokerCommand("rabbitmq")
    .description("Create the exchanges, queues, bindings and policies of RabbitMQ's export. It is safe to run again.")
    .argument("<file>", "definitions.json, or - for standard input")
    .option("--rename <vhost=topic>", "the topic for a virtual host; can be given several times", addRename)
    .option("--dry-run", "show what the file would import, without asking the broker what it has")
    .action(async (file: string, flags: ImportFlags) => {
      const definitions = readDefinitions(await (file === "-" ? buffer(process.stdin) : readFile(file)));
      const { topics: plans, skipped } = planImport(definitions, new Map(flags.rename));
      const topics: Imported[] = [];
      for (const plan of plans) {
        const { imported, refused, hasConflicts } = flags.dryRun
          ? planned(plan)
          : await applyPlan(new BrokerApi(flags), plan);
        topics.push(imported);
        skipped.push(...refused);
        if (hasConflicts) process.exitCode = 1;
      }
      report(flags, { topics, skipped }, describe(topics, skipped, flags.dryRun ?? false));
    });
  return new Command("import").description("Take over the topology of another broker.").addCommand(rabbitmq);
}
