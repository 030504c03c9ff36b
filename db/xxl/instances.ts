import { and, eq, lt, lte, type SQL } from "drizzle-orm";
import { xxlInstances } from "../schema/xxl.ts";
import type { Queryable } from "../session.ts";

export type InstanceRow = typeof xxlInstances.$inferSelect;
type InstanceName = Pick<InstanceRow, "instance" | "appname">;
type InstanceState = Omit<InstanceRow, keyof InstanceName | "topic">;

function isNamed({ instance, appname }: InstanceName): SQL | undefined {
  return and(eq(xxlInstances.instance, instance), eq(xxlInstances.appname, appname));
}

/** One row for each topic. */
export function readInstance(db: Queryable, name: InstanceName): Promise<InstanceRow[]> {
  return db.orm.select().from(xxlInstances).where(isNamed(name));
}

export function readInstancesOfTopic(db: Queryable, topic: string): Promise<InstanceRow[]> {
  return db.orm.select().from(xxlInstances).where(eq(xxlInstances.topic, topic));
}

export function readInstancesToRelease(db: Queryable, now: number, limit: number): Promise<InstanceRow[]> {
  return db.orm.select().from(xxlInstances).where(lte(xxlInstances.releaseAt, now)).limit(limit);
}

/** A row that exists gets `change`, which is the whole state unless given. */
export async function saveInstance(
  db: Queryable,
  name: InstanceName,
  topics: string[],
  state: InstanceState,
  change: Partial<InstanceState> = state,
): Promise<void> {
  if (topics.length === 0) return;
  const rows = topics.toSorted().map((topic) => ({ ...name, topic, ...state }));
  await db.orm.insert(xxlInstances).values(rows).onDuplicateKeyUpdate({ set: change });
}

export async function markReleased(db: Queryable, row: InstanceRow): Promise<void> {
  await db.orm
    .update(xxlInstances)
    .set({ releaseAt: null })
    .where(and(isNamed(row), eq(xxlInstances.topic, row.topic), eq(xxlInstances.releaseAt, row.releaseAt ?? 0)));
}

export async function deleteInstancesSeenBefore(db: Queryable, time: number, limit: number): Promise<number> {
  const [{ affectedRows }] = await db.orm.delete(xxlInstances).where(lt(xxlInstances.seenAt, time)).limit(limit);
  return affectedRows;
}
