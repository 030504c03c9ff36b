import type { Command } from "commander";
import { GlassMQ } from "../../client/index.ts";
import { type BrokerFlags, brokerCommand, connectionOptions } from "../broker-api.ts";
import { timeOptions } from "../message-flags.ts";
import { count, counted, report } from "../output.ts";

function onKey(name: string, description: string): Command {
  return brokerCommand(name).description(description).argument("<topic>").argument("<key>");
}

function summary(verb: string, changed: number, tooLate: number): string {
  return `${verb} ${counted(changed, "delivery", "deliveries")}.${tooLate > 0 ? ` For ${count(tooLate)} it was too late.` : ""}`;
}

export function cancelCommand(): Command {
  return onKey("cancel", "Withdraw what still waits under a key.")
    .option("--free-dedup-key", "let the dedup key of each cancelled message be used again")
    .action(async (topic: string, key: string, flags: BrokerFlags & { freeDedupKey?: boolean }) => {
      const answer = await new GlassMQ(connectionOptions(flags)).cancel(topic, key, {
        freeDedupKey: flags.freeDedupKey,
      });
      report(flags, answer, summary("Cancelled", answer.cancelled, answer.tooLate));
    });
}

export function rescheduleCommand(): Command {
  const command = onKey("reschedule", "Move what is scheduled under a key to another time.");
  for (const option of timeOptions()) command.addOption(option);
  return command.action(
    async (topic: string, key: string, flags: BrokerFlags & { delay?: number; deliverAt?: string }) => {
      const { delay: delayMs, deliverAt } = flags;
      if (delayMs === undefined && deliverAt === undefined) throw new Error("Give --delay or --deliver-at.");
      const answer = await new GlassMQ(connectionOptions(flags)).reschedule(topic, key, { delayMs, deliverAt });
      report(flags, answer, summary("Rescheduled", answer.rescheduled, answer.tooLate));
    },
  );
}
