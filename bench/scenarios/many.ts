import { setTimeout as sleep } from "node:timers/promises";
import type { Bench } from "../bench.ts";
import { SHAPES } from "../system.ts";
import { idlePolls, overHttp } from "../systems/http.ts";
import { readNumber } from "../systems/mariadb.ts";

const GROUPS = 200;
const IDLE_POLLS = 1000;

/** The same batches, spread over 200 topics that each have a group with one consumer. */
export function groups(bench: Bench): Promise<void> {
  return bench.withGlass("groups", async (glass, tracker) => {
    const stopPolls = await idlePolls(glass.address, IDLE_POLLS, (error) => tracker.fail(error));
    const open = glass.watched(overHttp(glass.address, { topics: GROUPS }));
    const workload = { ...SHAPES.batch, name: "spread", consumers: 1 };
    const name = "Over 200 groups, with 1,000 more polls idle";
    await bench.againstEmpty("groups", name, { open, workload, tracker }, { atLeast: 0.6 }).finally(stopPolls);
  });
}

/** Over seven times `--seconds`, which by default takes in the renewal of every poll. */
export function idle(bench: Bench): Promise<void> {
  return bench.withGlass("idle", async (glass, tracker) => {
    const statements = (): Promise<number> => readNumber(glass.database.pool, "SHOW GLOBAL STATUS LIKE 'Questions'");
    const stopPolls = await idlePolls(glass.address, IDLE_POLLS, (error) => tracker.fail(error));
    await sleep(3000);
    const [before, seconds] = [await statements(), 7 * bench.settings.seconds];
    await sleep(seconds * 1000);
    const perSecond = ((await statements()) - before - 1) / seconds;
    await stopPolls();
    bench.report.add("idle", "With 1,000 consumers waiting", perSecond, "statements/s", { atMost: 50 });
  });
}
