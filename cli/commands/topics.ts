import type { Command } from "commander";
import { queueRoutes } from "../../contract/routes/queue.ts";
import { STATES } from "../../contract/states.ts";
import type { Topic } from "../../contract/topics.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { report, table } from "../output.ts";
import { readPages } from "../pages.ts";

export function topicsCommand(): Command {
  return brokerCommand("topics")
    .description("List topics and groups, with their counts.")
    .action(async (flags: BrokerFlags) => {
      const pages = await readPages(new BrokerApi(flags), queueRoutes.listTopics);
      const topics = pages.flatMap((page) => page.topics);
      const heading = ["topic", "group", ...STATES].map((word) => word.toUpperCase());
      const text = topics.length > 0 ? table([heading, ...topics.flatMap(rowsOf)]) : "There are no topics yet.";
      report(flags, { topics }, text);
    });
}

function rowsOf({ name, groups }: Topic): (string | number)[][] {
  if (groups.length === 0) return [[name, "(none)"]];
  return groups.map((group) => [
    name,
    group.paused ? `${group.name} (paused)` : group.name,
    ...STATES.map((state) => group.counts[state]),
  ]);
}
