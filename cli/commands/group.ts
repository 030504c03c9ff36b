import { type Command, InvalidArgumentError } from "commander";
import { GROUP_DEFAULTS, type GroupChangeInput } from "../../contract/groups.ts";
import { queueRoutes } from "../../contract/routes/queue.ts";
import { durationMs, positiveInteger } from "../arguments.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { report, table } from "../output.ts";

interface GroupFlags extends BrokerFlags {
  breaker?: boolean;
  probe?: number;
  maxInFlightPerFairKey?: number;
  pause?: boolean;
  resume?: boolean;
  set?: Record<string, unknown>;
}

function withSetting(text: string, earlier: Record<string, unknown> = {}): Record<string, unknown> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("It must be name=value, as in maxRetries=5.");
  try {
    return { ...earlier, [name]: JSON.parse(value) };
  } catch {
    return { ...earlier, [name]: name.endsWith("Ms") ? durationMs(value) : value };
  }
}

function changeOf({ breaker, probe, maxInFlightPerFairKey, pause, resume, set }: GroupFlags): GroupChangeInput {
  if (pause && resume) throw new Error("Give --pause or --resume, not both.");
  if (breaker === false && probe !== undefined) throw new Error("--probe needs the breaker.");
  return {
    breaker: breaker === false ? null : breaker || probe !== undefined ? { probeMs: probe } : undefined,
    paused: pause ?? (resume && false),
    maxInFlightPerFairKey,
    ...set,
  };
}

export function groupCommand(): Command {
  return brokerCommand("group")
    .description("Show a group. With flags, create it or change those settings first.")
    .argument("<topic>")
    .argument("<group>")
    .option("--breaker", "hold the group while nearly everything fails")
    .option("--no-breaker", "turn that off")
    .option("--probe <duration>", "the time between the breaker's probes (default 5s)", durationMs)
    .option("--max-in-flight-per-fair-key <count>", "the most that one fair key may have leased", positiveInteger)
    .option("--pause", "hand out nothing")
    .option("--resume", "end a pause, also one by a consumer or the breaker")
    .option("--set <name=value>", "any setting of the API, null for its default; may be repeated", withSetting)
    .action(async (topic: string, name: string, flags: GroupFlags) => {
      const api = new BrokerApi(flags);
      const [params, body] = [{ topic, group: name }, changeOf(flags)];
      const group = await (Object.values(body).some((value) => value !== undefined)
        ? api.call(queueRoutes.putGroup, { params, body })
        : api.call(queueRoutes.getGroup, { params }));
      const { pausedUntil, breakerOpenedAt, counts } = group;
      const settings = Object.keys(GROUP_DEFAULTS).map((field) => [field, group[field as keyof typeof GROUP_DEFAULTS]]);
      const rows = [...Object.entries({ ...counts, pausedUntil, breakerOpenedAt }), ...settings].filter(
        ([, value]) => value !== null,
      );
      const shown = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
      report(flags, group, table(rows.map((row) => row.map(shown))));
    });
}
