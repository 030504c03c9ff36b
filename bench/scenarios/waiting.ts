import { DAY_MS, LIMITS } from "../../contract/limits.ts";
import type { Bench } from "../bench.ts";
import { quantile } from "../loops.ts";
import type { Fields } from "../message.ts";
import { Seeder } from "../seed.ts";
import { type Open, SHAPES } from "../system.ts";
import type { Glass } from "../systems/glassmq.ts";
import { groupPath, overHttp } from "../systems/http.ts";
import { bodiesFrom, numberOf } from "../tracker.ts";

const CROWDED = "crowded";

/** The rate of a group in which `crowd` has left messages that cannot be delivered. */
async function besideCrowd(
  bench: Bench,
  scenario: string,
  name: string,
  crowd: (glass: Glass) => Promise<void>,
): Promise<void> {
  await bench.withGlass(scenario, async (glass, tracker) => {
    await glass.api.call("PUT", groupPath(CROWDED), {});
    await crowd(glass);
    const workload = { ...SHAPES.batch, name: CROWDED };
    await bench.againstEmpty(scenario, name, { open: glass.open, workload, tracker }, { atLeast: 0.8 });
  });
}

export function scheduled(bench: Bench): Promise<void> {
  const count = bench.scaled(1_000_000);
  return besideCrowd(bench, "scheduled", `With ${count.toLocaleString("en")} scheduled for next month`, (glass) =>
    glass.offline(() => new Seeder(glass.database.pool).waiting(CROWDED, count, 0, Date.now() + 30 * DAY_MS)),
  );
}

export function stuck(bench: Bench): Promise<void> {
  const count = bench.scaled(100_000);
  return besideCrowd(bench, "stuck", `With ${count.toLocaleString("en")} behind one order key`, async ({ api }) => {
    for (let first = 0; first <= count; first += LIMITS.batch) {
      const messages = bodiesFrom(first, Math.min(LIMITS.batch, count + 1 - first)).map((data) => ({
        data,
        orderKey: "stuck",
      }));
      await api.call("POST", `/topics/${CROWDED}/messages`, { messages });
    }
    const { deliveries } = await api.call<{ deliveries: { receipt: string }[] }>(
      "POST",
      `${groupPath(CROWDED)}/pull`,
      {},
    );
    const acks = deliveries.map(({ receipt }) => ({ receipt, outcome: "retry", delayMs: DAY_MS }));
    await api.call("POST", `${groupPath(CROWDED)}/ack`, { acks });
  });
}

/** How long after its time a delayed message reaches the handler, at 200 a second. */
export function delay(bench: Bench): Promise<void> {
  return bench.withGlass("delay", async (glass, tracker) => {
    const dueAt = new Map<number, number>();
    const rounds: number[][] = [];
    const fields = ({ data: body }: Fields): object => {
      const deliverAt = Date.now() + 200 + Math.floor(Math.random() * 800);
      dueAt.set(numberOf(body), deliverAt);
      return { deliverAt };
    };
    const open: Open = (trial) => {
      const lateness: number[] = [];
      rounds.push(lateness);
      const handle = (bodies: string[]): Promise<void> | undefined => {
        for (const body of bodies) lateness.push(Date.now() - (dueAt.get(numberOf(body)) ?? Number.NaN));
        return trial.handle(bodies);
      };
      return glass.watched(overHttp(glass.address, { fields }))({ ...trial, handle });
    };
    await bench.inTurns([{ open, workload: SHAPES.latency, tracker }]);
    const measured = rounds.slice(-bench.settings.rounds);
    bench.report.add("delay", "Delivered early", rounds.flat().filter((ms) => ms < 0).length, "messages", {
      atMost: 0,
    });
    bench.report.add(
      "delay",
      "Lateness, p50",
      measured.map((values) => quantile(values, 0.5)),
      "ms",
    );
    bench.report.add(
      "delay",
      "Lateness, p99",
      measured.map((values) => quantile(values, 0.99)),
      "ms",
      { atMost: 50 },
    );
  });
}
