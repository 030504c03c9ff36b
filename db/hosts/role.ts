import { DatabaseError } from "../errors.ts";

/** Sends one statement, and gives its rows. */
export type Ask = (sql: string) => Promise<unknown>;

/** What one server is to a node. */
export interface Role {
  /** Tells servers apart, also when they take turns behind one address. */
  server: string;
  /** `writable`, `read-only` or `outside its replication group`. */
  state: string;
  /** Whether it is set up for MySQL's Group Replication. */
  grouped: boolean;
  /** Whether it is set up for a group that has one primary at a time. */
  elects: boolean;
}

export type Grouping = Pick<Role, "grouped" | "elects">;

export const OUTSIDE_GROUP = "outside its replication group";
export const SERVER_IDENTITY = "CONCAT_WS(' ', @@hostname, @@port, @@global.server_id, @@datadir)";

const CANNOT_INITIALIZE_FUNCTION = 1123;

export async function readGrouping(ask: Ask): Promise<Grouping> {
  const rows = (await ask(`SHOW GLOBAL VARIABLES
    WHERE Variable_name IN ('group_replication_group_name', 'group_replication_single_primary_mode')`)) as {
    Variable_name: string;
    Value: string;
  }[];
  const setting = (name: string): string | undefined => rows.find((row) => row.Variable_name.endsWith(name))?.Value;
  const grouped = Boolean(setting("group_name"));
  return { grouped, elects: grouped && setting("single_primary_mode") === "ON" };
}

/** Aurora marks a reader with `innodb_read_only`, and leaves `read_only` off. */
export async function readRole(ask: Ask, grouping: Grouping): Promise<Role> {
  const [{ server, readOnly, innodbReadOnly }] = (await ask(
    `SELECT ${SERVER_IDENTITY} AS server, @@global.read_only AS readOnly, @@global.innodb_read_only AS innodbReadOnly`,
  )) as [{ server: string; readOnly: number | string; innodbReadOnly: number | string }];
  const writable = [readOnly, innodbReadOnly].every((value) => value === 0 || value === "OFF");
  if (!writable) return { server, state: "read-only", ...grouping };
  const outside = grouping.grouped && !(await isOnlineInGroup(ask));
  return { server, state: outside ? OUTSIDE_GROUP : "writable", ...grouping };
}

/**
 * The table of members needs a privilege that GlassMQ's account lacks. This function needs none, and refuses to start
 * unless the server is online in a group that has a majority. LIMIT 0 keeps it from then asking the group anything.
 */
async function isOnlineInGroup(ask: Ask): Promise<boolean> {
  try {
    await ask("SELECT group_replication_get_write_concurrency() LIMIT 0");
    return true;
  } catch (error) {
    if (error instanceof DatabaseError && error.errno === CANNOT_INITIALIZE_FUNCTION)
      return !/ONLINE/.test(error.message);
    throw error;
  }
}

/** The state of a server when `amongGroup` says that the URL names a replication group: only its members count. */
export function stateAmong({ state, grouped }: Role, amongGroup: boolean): string {
  return amongGroup && !grouped && state === "writable" ? OUTSIDE_GROUP : state;
}
