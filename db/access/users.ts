import { and, eq, isNotNull, lt } from "drizzle-orm";
import { users } from "../schema/access.ts";
import type { Queryable } from "../session.ts";

export type UserRow = typeof users.$inferSelect;

export function readUsers(db: Queryable): Promise<UserRow[]> {
  return db.orm.select().from(users).orderBy(users.id);
}

export async function findUser(db: Queryable, name: string): Promise<UserRow | undefined> {
  const [user] = await db.orm.select().from(users).where(eq(users.name, name));
  return user;
}

export async function insertUser(db: Queryable, user: typeof users.$inferInsert): Promise<UserRow> {
  const [{ insertId }] = await db.orm.insert(users).values(user);
  return { topics: null, signedInAt: null, identity: null, ...user, id: insertId };
}

/** False if the user has gone, or has another password by now. */
export async function updateUser(db: Queryable, user: UserRow, change: Partial<UserRow>): Promise<boolean> {
  const unchanged = and(eq(users.id, user.id), eq(users.passwordHash, user.passwordHash));
  const found = await db.orm.select({ id: users.id }).from(users).where(unchanged).for("update");
  await db.orm.update(users).set(change).where(unchanged);
  return found.length > 0;
}

export function readProviderUsersIdleSince(db: Queryable, time: number): Promise<UserRow[]> {
  return db.orm
    .select()
    .from(users)
    .where(and(isNotNull(users.identity), lt(users.signedInAt, time)));
}

export async function deleteUserRow(db: Queryable, id: number): Promise<void> {
  await db.orm.delete(users).where(eq(users.id, id));
}
