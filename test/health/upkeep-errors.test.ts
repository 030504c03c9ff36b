import { DrizzleQueryError } from "drizzle-orm/errors";
import pino from "pino";
import { expect, onTestFinished, test } from "vitest";
import { Upkeep } from "../../broker/ground/upkeep.ts";
import { Problem } from "../../contract/problem.ts";

test("a task that meets an outage in a query of Drizzle's says so, and does not call it unexpected", async () => {
  const outage = new Problem("database_unavailable", "The database is away.");
  const upkeep = new Upkeep(pino({ level: "silent" }));
  upkeep.add({
    name: "reads",
    everyMs: 10,
    step: () => Promise.reject(new DrizzleQueryError("SELECT ?", [1], outage)),
  });
  upkeep.start();
  onTestFinished(() => upkeep.stop());
  await expect.poll(() => upkeep.status()[0]?.lastError).toBe("The database is away.");
});
