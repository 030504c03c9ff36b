import type { Health } from "../../contract/health.ts";
import type { Bench } from "../bench.ts";
import { measure } from "../load.ts";
import { SHAPES } from "../system.ts";

/** Another session holds a snapshot, so that InnoDB can purge nothing, through 24 times `--seconds` of full load. */
export function held(bench: Bench): Promise<void> {
  const seconds = 24 * bench.settings.seconds;
  return bench.withGlass("held", async (glass, tracker) => {
    const entrant = { open: glass.open, workload: { ...SHAPES.batch, name: "held" }, tracker };
    const session = await glass.database.pool.getConnection();
    try {
      await session.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
      await session.query("START TRANSACTION WITH CONSISTENT SNAPSHOT");
      await measure(entrant.open, entrant.workload, tracker, seconds);
      await bench.againstEmpty("held", `With a transaction open through ${seconds} s of full load`, entrant);
      const { warnings } = await glass.api.call<Health>("GET", "/health");
      const warned = warnings.filter(({ kind }) => kind === "long_transaction");
      bench.report.add("held", "Long transactions that the health page warns of", warned.length, "warnings");
    } finally {
      session.destroy();
    }
    await bench.againstEmpty("held", "After it has ended", entrant);
  });
}
