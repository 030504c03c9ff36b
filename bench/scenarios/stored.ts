import type { Counts } from "../../contract/groups.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import type { Bench } from "../bench.ts";
import { Load, measure, type Workload } from "../load.ts";
import { until } from "../loops.ts";
import { createCatalog, Seeder, topicName } from "../seed.ts";
import { SHAPES } from "../system.ts";
import type { Glass } from "../systems/glassmq.ts";
import { groupPath } from "../systems/http.ts";
import { timePages } from "./pages.ts";

const BACKLOGGED = "backlogged";

/** Batches of 100 at a steady share of a rate. */
export function atShareOf(rate: number, share: number): Workload {
  const { size, consumers, take } = SHAPES.batch;
  return { perSecond: (rate * share) / size, size, consumers, take };
}

async function seed(
  bench: Bench,
  scenario: string,
  glass: Glass,
  write: (seeder: Seeder) => Promise<void>,
): Promise<void> {
  const startedAt = performance.now();
  await glass.offline(() => write(new Seeder(glass.database.pool)));
  bench.report.add(scenario, "Time to seed", (performance.now() - startedAt) / 1000, "s");
}

/** 10,000,000 stored. A tenth of them are a backlog in the very group that is measured. */
export async function stored(bench: Bench): Promise<void> {
  const [finished, backlog] = [bench.scaled(9_000_000), bench.scaled(1_000_000)];
  await bench.withGlass("stored", async (glass, tracker) => {
    await createCatalog(glass.api);
    await glass.api.call("PUT", groupPath(BACKLOGGED), {});
    const first = tracker.reserve(backlog);
    await seed(bench, "stored", glass, async (seeder) => {
      await seeder.history(finished, bench.scaled(100_000));
      await seeder.waiting(BACKLOGGED, backlog, first);
    });
    tracker.confirm(first, backlog);
    const queue = { name: BACKLOGGED, backlogged: true };
    const name = `With ${(finished + backlog).toLocaleString("en")} stored and a backlog of ${backlog.toLocaleString("en")}`;
    const entrant = { open: glass.open, workload: { ...SHAPES.batch, ...queue }, tracker };
    const empty = await bench.againstEmpty("stored", name, entrant, { atLeast: 0.8 });
    await new Load({ ...atShareOf(empty, 0.5), ...queue }, tracker).run(glass.open, () =>
      timePages(bench, "stored", glass.api, finished, 300),
    );
    // At a small scale, the last pulls of each round have already taken it all.
    if (tracker.missing === 0) return;
    const drain = await measure(glass.open, { name: BACKLOGGED, size: 0, consumers: 4, take: 1000 }, tracker, 0);
    bench.report.add("stored", "Draining the backlog, 1,000 to a pull", drain.rate, "messages/s");
  });
}

async function redrive(bench: Bench, { api }: Glass): Promise<void> {
  const topic = topicName(0);
  const countsNow = async (): Promise<Counts> => (await api.call<{ counts: Counts }>("GET", `/topics/${topic}`)).counts;
  const { dead } = await countsNow();
  const startedAt = performance.now();
  const { id } = await api.call<{ id: string }>("POST", "/operations", {
    action: "redrive",
    filter: { topic, state: "dead" },
    start: true,
  });
  await until(
    async () => (await api.call<{ state: string }>("GET", `/operations/${id}`)).state === "done",
    10 * MINUTE_MS,
    200,
  );
  bench.report.add("dead", `Redriving ${dead.toLocaleString("en")}`, (performance.now() - startedAt) / 1000, "s");
  const { pending } = await countsNow();
  if (pending !== dead) throw new Error(`${pending} of ${dead} dead letters were redriven`);
}

/** 1,000,000 stored in 200 groups, 100,000 of them dead. */
export async function dead(bench: Bench): Promise<void> {
  const finished = bench.scaled(1_000_000);
  await bench.withGlass("dead", async (glass, tracker) => {
    await createCatalog(glass.api);
    await seed(bench, "dead", glass, (seeder) => seeder.history(finished, bench.scaled(100_000)));
    await timePages(bench, "dead", glass.api, finished, 200);
    const empty = await bench.topRate("dead");
    await new Load(atShareOf(empty, 0.5), tracker).run(glass.open, () =>
      timePages(bench, "dead, under load", glass.api, finished, 300),
    );
    const { rate } = await new Load(atShareOf(empty, 0.5), tracker).run(glass.open, () => redrive(bench, glass));
    bench.report.add("dead", "Other traffic meanwhile, against what was offered", rate / (empty / 2), "×");
  });
}
