import { Command, Option } from "commander";
import { CATCH_UPS, type CatchUp } from "../../contract/cron.ts";
import { scheduleRoutes } from "../../contract/routes/schedules.ts";
import type { Schedule } from "../../contract/schedules.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { type FieldFlags, fieldOptions, messageOf } from "../message-flags.ts";
import { report, table } from "../output.ts";
import { readPages } from "../pages.ts";

interface PutFlags extends BrokerFlags, FieldFlags {
  cron?: string;
  timeZone?: string;
  catchUp?: CatchUp;
}

type Params = { topic: string; name: string };

function onSchedule<Flags extends BrokerFlags>(
  verb: string,
  description: string,
  action: (api: BrokerApi, params: Params, flags: Flags) => Promise<void>,
): Command {
  return brokerCommand(verb)
    .description(description)
    .argument("<topic>")
    .argument("<name>")
    .action((topic: string, name: string, flags: Flags) => action(new BrokerApi(flags), { topic, name }, flags));
}

function reportSaved(flags: BrokerFlags, schedule: Schedule): void {
  const { name, cron, timeZone, nextAt } = schedule;
  report(
    flags,
    schedule,
    `${name}: "${cron}" in ${timeZone}. ${nextAt ? `The next tick is at ${nextAt}.` : "It is paused."}`,
  );
}

function putCommand(): Command {
  const fields = fieldOptions().filter((option) => !["dedupKey", "deliverAt"].includes(option.attributeName()));
  const command = brokerCommand("put")
    .description("Create a schedule, or change what is given.")
    .argument("<topic>")
    .argument("<name>")
    .argument("[body]", "the body of its message; with the flags below, it replaces the whole message")
    .option("--cron <pattern>", '5 fields, or 6 with seconds first, in quotes: "0 9 * * 1-5"')
    .option("--time-zone <name>", "such as Asia/Shanghai (default UTC)")
    .addOption(
      new Option("--catch-up <ticks>", "which of those missed in downtime to publish (default last)").choices(
        CATCH_UPS,
      ),
    );
  for (const option of fields) command.addOption(option);
  return command.action(async (topic: string, name: string, data: string | undefined, flags: PutFlags) => {
    const stray = data === undefined && fields.find((option) => option.attributeName() in flags);
    if (stray) throw new Error(`${stray.long} goes with a body, since the message is replaced whole.`);
    const { cron, timeZone, catchUp } = flags;
    const body = { cron, timeZone, catchUp, message: data === undefined ? undefined : messageOf(data, flags) };
    reportSaved(flags, await new BrokerApi(flags).call(scheduleRoutes.putSchedule, { params: { topic, name }, body }));
  });
}

async function list(topic: string | undefined, flags: BrokerFlags): Promise<void> {
  const api = new BrokerApi(flags);
  const pages = await (topic === undefined
    ? readPages(api, scheduleRoutes.listAllSchedules)
    : readPages(api, scheduleRoutes.listSchedules, { topic }));
  const schedules = pages.flatMap((page) => page.schedules);
  const rows = schedules.map(({ topic, name, cron, timeZone, nextAt, error, runs: [last] }) => [
    ...[topic, name, cron, timeZone, nextAt ?? "paused"],
    error ? `refused: ${error}` : last ? `${last.outcome} (message ${last.messageId})` : "",
  ]);
  const heading = ["TOPIC", "NAME", "CRON", "ZONE", "NEXT", "LAST RUN"];
  report(flags, { schedules }, rows.length > 0 ? table([heading, ...rows]) : "There are no schedules.");
}

export function scheduleCommand(): Command {
  const setPaused = (paused: boolean) => async (api: BrokerApi, params: Params, flags: BrokerFlags) =>
    reportSaved(flags, await api.call(scheduleRoutes.putSchedule, { params, body: { paused } }));
  const run = onSchedule("run", "Publish its message now.", async (api, params, flags) => {
    const published = await api.call(scheduleRoutes.runSchedule, { params });
    report(
      flags,
      published,
      published.dropped ? "The message reached no queue, and was dropped." : `Published message ${published.id}.`,
    );
  });
  const remove = onSchedule("delete", "Delete a schedule.", async (api, params, flags) => {
    report(flags, await api.call(scheduleRoutes.deleteSchedule, { params }), `Deleted ${params.name}.`);
  });
  return new Command("schedule")
    .description("Publish a message again and again, by a cron pattern.")
    .addCommand(
      brokerCommand("list")
        .description("List schedules, with their next and last runs.")
        .argument("[topic]")
        .action(list),
    )
    .addCommand(putCommand())
    .addCommand(onSchedule("pause", "Publish nothing until it is resumed.", setPaused(true)))
    .addCommand(onSchedule("resume", "Go on from the next tick.", setPaused(false)))
    .addCommand(run)
    .addCommand(remove);
}
