import { DAY_MS, LIMITS, MINUTE_MS } from "../../contract/limits.ts";
import { deleteAuditRowsBefore } from "../../db/access/audit-log.ts";
import { deleteWritesBefore } from "../../db/access/console-writes.ts";
import { deleteGuessesBefore } from "../../db/access/guesses.ts";
import { deleteSessionsExpiredBy } from "../../db/access/sessions.ts";
import { lockAccess } from "../../db/access/state.ts";
import { readProviderUsersIdleSince } from "../../db/access/users.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { GUESS_WINDOW_MS } from "./guess-limit.ts";
import { removeUser } from "./users.ts";

const AUDIT_KEPT_MS = 400 * DAY_MS;
/** Nobody tells GlassMQ when a person leaves the provider. The next sign-in makes the user again. */
const PROVIDER_USER_KEPT_MS = 90 * DAY_MS;
const STEP_ROWS = 1000;

function deleteIdleProviderUsers(ground: Ground, since: number): Promise<void> {
  return ground.db.transaction(async (tx) => {
    await lockAccess(tx);
    for (const user of await readProviderUsersIdleSince(tx, since))
      await removeUser(ground, tx, { name: "glassmq" }, user);
  });
}

export function accessTasks(ground: Ground): UpkeepTask[] {
  const { db, clock } = ground;
  return [
    {
      name: "access-retention",
      everyMs: 10 * MINUTE_MS,
      async step(): Promise<boolean> {
        const now = clock.now();
        await deleteIdleProviderUsers(ground, now - PROVIDER_USER_KEPT_MS);
        const deleted = [
          await deleteAuditRowsBefore(db, now - AUDIT_KEPT_MS, STEP_ROWS),
          await deleteWritesBefore(db, now - LIMITS.idempotencyWindowMs, STEP_ROWS),
          await deleteSessionsExpiredBy(db, now, STEP_ROWS),
          await deleteGuessesBefore(db, now - GUESS_WINDOW_MS, STEP_ROWS),
        ];
        return deleted.includes(STEP_ROWS);
      },
    },
  ];
}
