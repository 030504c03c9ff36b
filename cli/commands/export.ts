import { createWriteStream, lstatSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { lookRoutes } from "../../contract/routes/look.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { addFilterFlags, type FilterFlags, filterOf } from "../filter-flags.ts";
import { withCauseFound } from "../find-cause.ts";
import { counted, report } from "../output.ts";

type ExportFlags = BrokerFlags & FilterFlags & { format?: "jsonl" | "csv"; output?: string; unrouted?: boolean };

export function exportCommand(): Command {
  return addFilterFlags(brokerCommand("export"))
    .description("Write the messages that match, newest first, as JSON Lines that publish reads or as CSV.")
    .option("--unrouted", "the messages that reached no group instead")
    .addOption(
      new Option("--format <format>", "default csv if --output ends in .csv, else jsonl").choices(["jsonl", "csv"]),
    )
    .option("-o, --output <path>", "a file to write, in place of standard output")
    .action(exportMessages);
}

async function exportMessages(topic: string | undefined, flags: ExportFlags): Promise<void> {
  const { output, unrouted, format = /\.csv$/i.test(output ?? "") ? "csv" : "jsonl" } = flags;
  const api = new BrokerApi(flags);
  const query = { ...(await withCauseFound(api, filterOf(topic, flags))), unrouted, format };
  const content = await api.download(lookRoutes.exportDeliveries, { query });
  const brokenOff = (error: Error): Error => new Error(`The export is incomplete: ${error.message}.`, { cause: error });
  if (output === undefined) return pipeline(content, process.stdout).catch((error) => Promise.reject(brokenOff(error)));

  // The file appears only when it is whole, so half an export is never taken for all of it.
  // A device, a pipe or a link is written in place, since renaming would replace it.
  const inPlace = lstatSync(output, { throwIfNoEntry: false })?.isFile() === false;
  const partial = inPlace ? output : `${output}.partial`;
  const file = createWriteStream(partial);
  await pipeline(content, file).catch(async (error) => {
    if (!inPlace) await rm(partial, { force: true });
    throw brokenOff(error);
  });
  if (!inPlace) await rename(partial, output);
  const kind =
    format === "csv" ? "CSV. That is for spreadsheets: to publish them again, export JSON Lines" : "JSON Lines";
  const bytes = file.bytesWritten;
  report(flags, { output, bytes, format }, `Wrote ${counted(bytes, "byte")} to ${output}, as ${kind}.`);
}
