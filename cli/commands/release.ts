import { Command } from "commander";
import { pause } from "../../client/ground/outage.ts";
import type { Release, ReleaseGroup, ReleaseSide, Verdict } from "../../contract/look/releases.ts";
import { watchRoutes } from "../../contract/routes/watch.ts";
import { durationMs, pastTime, repeated } from "../arguments.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { count, counted, oneLine, Progress, report, table } from "../output.ts";

interface CheckFlags extends BrokerFlags {
  id?: string;
  name?: string;
  wait?: number;
  strict?: boolean;
}

const POLL_MS = 2000;
const LATEST_SEARCHED = 100;
/** 1 is left for "the check itself failed", which is no reason to roll back. */
const EXIT_CODES: Record<Verdict, number> = { healthy: 0, regressed: 2, unknown: 3 };

export function releaseCommand(): Command {
  const mark = brokerCommand("mark")
    .description("Mark a release.")
    .argument("<name>")
    .option("--topic <name>", "watch only this topic; may be repeated", repeated)
    .option("--group <name>", "watch only the groups of this name; may be repeated", repeated)
    .option("--at <time>", "a time with its zone, or a duration ago such as 5m (default now)", pastTime)
    .action(async (name: string, flags: BrokerFlags & { topic?: string[]; group?: string[]; at?: string }) => {
      const body = { name, at: flags.at, topics: flags.topic, groups: flags.group };
      const release = await new BrokerApi(flags).call(watchRoutes.markRelease, { body });
      report(flags, release, `Marked "${release.name}" at ${release.at}, as release ${release.id}.`);
    });
  const check = brokerCommand("check")
    .description("Compare before and after a release; exits with 2 if it regressed.")
    .argument("[release]", "its name or id (default the latest)")
    .option("--id <id>", "by id only")
    .option("--name <name>", "by name only")
    .option("--wait <duration>", "keep watching this long, and end early on a regression", durationMs)
    .option("--strict", "exit with 3 when the verdict is unknown")
    .action(checkRelease);
  return new Command("release").description("Mark a release, or check one.").addCommand(mark).addCommand(check);
}

async function checkRelease(term: string | undefined, flags: CheckFlags): Promise<void> {
  const api = new BrokerApi(flags);
  const params = { id: flags.id ?? (await findId(api, flags.name ?? term, flags.name === undefined)) };
  const until = performance.now() + (flags.wait ?? 0);
  const progress = new Progress();
  let release = await api.call(watchRoutes.getRelease, { params });
  while (release.verdict !== "regressed" && !release.settled && performance.now() < until) {
    progress.show(`So far ${release.verdict}; watching for ${Math.ceil((until - performance.now()) / 1000)} s more`);
    await pause(Math.min(POLL_MS, until - performance.now()));
    release = await api.call(watchRoutes.getRelease, { params });
  }
  progress.clear();
  report(flags, release, describe(release));
  if (release.verdict !== "unknown" || flags.strict) process.exitCode = EXIT_CODES[release.verdict];
}

async function findId(api: BrokerApi, term: string | undefined, mayBeId: boolean): Promise<string> {
  const limit = term === undefined ? 1 : LATEST_SEARCHED;
  const { releases } = await api.call(watchRoutes.listReleases, { query: { limit } });
  const named = releases.find(({ name }) => term === undefined || name === term);
  // A build number makes a common name, and looks just like an id.
  if (named && mayBeId && named.id !== term && releases.some(({ id }) => id === term)) {
    throw new Error(`"${term}" is one release's name and another's id. Give --name or --id.`);
  }
  if (named) return named.id;
  if (term === undefined) throw new Error("No release is marked yet. Mark one with: glassmq release mark NAME");
  if (mayBeId && /^\d+$/.test(term)) return term;
  throw new Error(`None of the latest ${LATEST_SEARCHED} releases is named "${term}".`);
}

function failures({ attempts, failureRate }: ReleaseSide): string {
  return attempts === 0 ? "no attempts" : `${(failureRate * 100).toFixed(1)}% of ${count(attempts)}`;
}

function findingsOf({ topic, group, verdict, reasons, newErrors, risenErrors }: ReleaseGroup): string[] {
  const known = risenErrors.filter(({ fingerprint }) => !newErrors.some((error) => error.fingerprint === fingerprint));
  return [
    ...reasons
      .filter(({ kind }) => kind !== "few_attempts")
      .map(({ text }) => `${topic} / ${group} is ${verdict}. ${oneLine(text, 400)}`),
    ...known.map((error) => `More often in ${group}, ${counted(error.failures, "time")}: ${oneLine(error.sample)}`),
    ...newErrors.map((error) => `New in ${group}, ${counted(error.failures, "time")}: ${oneLine(error.sample)}`),
  ];
}

function describe({ name, at, verdict, groups }: Release): string {
  const rows = groups.map(({ topic, group, verdict, before, after }) => [
    topic,
    group,
    verdict,
    failures(before),
    failures(after),
  ]);
  const lacksAttempts =
    verdict === "unknown" && groups.every(({ reasons }) => reasons.every(({ kind }) => kind === "few_attempts"));
  return [
    `Release "${name}" of ${at}: ${lacksAttempts ? "unknown, with too few attempts to say" : verdict}.`,
    rows.length > 0 && table([["TOPIC", "GROUP", "VERDICT", "FAILED BEFORE", "FAILED AFTER"], ...rows]),
    groups.flatMap(findingsOf).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
