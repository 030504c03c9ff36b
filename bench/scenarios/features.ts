import type { Bench, Entrant } from "../bench.ts";
import { times } from "../loops.ts";
import type { Fields } from "../message.ts";
import { SHAPES } from "../system.ts";
import { groupPath, type HttpOptions, overHttp } from "../systems/http.ts";

const TENANTS_PER_PUBLISH = 1000;

/** A hundred tenants, of which a tenth are urgent. */
function withPriority({ headers: { tenant = "" } }: Fields): object {
  return { fairKey: tenant, priority: tenant.startsWith("tenant-0") ? 5 : 1 };
}

const VARIANTS: [name: string, atLeast: number, options: HttpOptions][] = [
  ["Acks in requests of their own", 0.8, { acksApart: true }],
  ["Each with its own order key", 0.5, { fields: ({ key }) => ({ orderKey: key }) }],
  ["Each with a dedup key", 0.75, { fields: ({ key }) => ({ dedupKey: key }) }],
  ["Each with a priority and a fair key", 0.5, { fields: withPriority }],
  [
    "A fifth of attempts failing",
    0.6,
    { failing: 0.2, group: { maxRetries: 100, backoff: "fixed", retryDelayMs: 50 } },
  ],
];

/** Batches whose messages use a feature, against plain ones on the same broker. */
export function features(bench: Bench): Promise<void> {
  return bench.withGlass("features", async (glass, tracker) => {
    const entrant = (options: HttpOptions): Entrant => ({
      open: glass.watched(overHttp(glass.address, options)),
      workload: SHAPES.batch,
      tracker,
    });
    const [plain = [], ...others] = await bench.ratesInTurns(
      [{}, ...VARIANTS.map(([, , options]) => options)].map(entrant),
    );
    bench.report.add("features", "Plain", plain, "messages/s");
    for (const [index, [name, atLeast]] of VARIANTS.entries())
      bench.compare("features", `${name}, against plain`, others[index] ?? [], plain, { atLeast });
  });
}

/** A plain group whose neighbour in the same topic uses every feature, and holds a backlog under 100,000 fair keys. */
export function unused(bench: Bench): Promise<void> {
  return bench.withGlass("unused", async (glass, tracker) => {
    const { api } = glass;
    const topic = "neighbours";
    await api.call("PUT", groupPath(topic, "fair"), {
      filter: { routingKeys: ["fair"] },
      breaker: {},
      maxInFlightPerFairKey: 2,
    });
    await api.call("PUT", `/topics/${topic}/schedules/tick`, {
      cron: "* * * * * *",
      message: { data: "x", onlyGroups: ["fair"] },
    });
    for (let first = 0; first < bench.scaled(100_000); first += TENANTS_PER_PUBLISH) {
      const messages = times(TENANTS_PER_PUBLISH, (n) => ({
        data: "x",
        onlyGroups: ["fair"],
        priority: n % 3,
        fairKey: `t${first + n}`,
      }));
      await api.call("POST", `/topics/${topic}/messages`, { messages });
    }
    const entrant = { open: glass.open, workload: { ...SHAPES.batch, name: topic }, tracker };
    await bench.againstEmpty("unused", "Beside a group that uses every feature", entrant, { atLeast: 0.9 });
  });
}

/** Two nodes on one database, with each producer and consumer on one of them, against one node on another database. */
export function nodes(bench: Bench): Promise<void> {
  return bench.withGlass("nodes", async (glass, tracker) => {
    const open = glass.watched(overHttp(glass.address, { secondNode: await glass.addNode() }));
    await bench.againstEmpty("nodes", "Two nodes", { open, workload: SHAPES.batch, tracker }, { atLeast: 0.85 });
  });
}
