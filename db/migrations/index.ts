import { queue } from "./0001-queue.ts";
import { insight } from "./0002-insight.ts";
import { operations } from "./0003-operations.ts";
import { access } from "./0004-access.ts";
import { alerts } from "./0005-alerts.ts";
import { xxl } from "./0006-xxl.ts";
import { runs } from "./0007-runs.ts";
import { engine } from "./0008-engine.ts";
import { episodes } from "./0009-episodes.ts";
import { search } from "./0010-search.ts";
import { health } from "./0011-health.ts";
import { amqp } from "./0012-amqp.ts";
import { schedules } from "./0013-schedules.ts";
import { erasure } from "./0014-erasure.ts";
import { signIn } from "./0015-sign-in.ts";
import { consoleWrites } from "./0016-console-writes.ts";
import { outlived } from "./0017-outlived.ts";
import { consumers } from "./0018-consumers.ts";
import { archivedCauses } from "./0019-archived-causes.ts";
import type { Migration } from "./migration.ts";

export const MIGRATIONS: readonly Migration[] = [
  queue,
  insight,
  operations,
  access,
  alerts,
  xxl,
  runs,
  engine,
  episodes,
  search,
  health,
  amqp,
  schedules,
  erasure,
  signIn,
  consoleWrites,
  outlived,
  consumers,
  archivedCauses,
];

/** The first of these migrations that only a newer release has, if any. */
export function findUnknownMigration(names: readonly string[]): string | undefined {
  return names.find((name) => !MIGRATIONS.some((migration) => migration.name === name));
}
