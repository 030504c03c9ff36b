import { onTestFinished, vi } from "vitest";
import { Session } from "../../db/session.ts";

/** From now until the test ends, notes every read of the database. Returns how to list those whose SQL matches. */
export function watchQueries() {
  const spy = vi.spyOn(Session.prototype, "query");
  onTestFinished(() => spy.mockRestore());
  return (pattern = /^/) =>
    spy.mock.calls.flatMap(([{ text }], index) =>
      pattern.test(text) ? [{ rows: spy.mock.results[index]!.value as Promise<any[]> }] : [],
    );
}
