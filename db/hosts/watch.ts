import type { DatabaseHost } from "./address.ts";
import { Link, TICK_MS } from "./link.ts";
import { type Ask, type Grouping, type Role, readGrouping, readRole } from "./role.ts";
import { SESSION_SETTINGS, silenceLimit } from "./session-settings.ts";

/** A server that takes this many ticks to connect or to answer a trivial query is taken to be gone. */
const PATIENCE_TICKS = 5;
/** How often the address of the server in use is dialled anew, to see whether it has moved. */
const REDIAL_TICKS = 3000 / TICK_MS;
const SETTINGS = `${SESSION_SETTINGS};${silenceLimit(60)}`;

/** What the node needs of this host: it uses it, it has no host to use, or it uses another. */
export type Need = "in use" | "searching" | "spare";

/** Keeps asking one host whether it takes writes, on a connection of its own that no load can hold up. */
export class Watch {
  readonly host: DatabaseHost;
  /** What the server last said. Undefined while it cannot be reached. */
  role: Role | undefined;
  /** Why it cannot be reached. Both are undefined until the first answer. */
  fault: string | undefined;
  private link: Link | undefined;
  /** A second connection, open only while the address is dialled anew. */
  private redialLink: Link | undefined;
  private ticksSinceRedial = 0;
  private readonly onChange: () => void;

  constructor(host: DatabaseHost, onChange: () => void) {
    this.host = host;
    this.onChange = onChange;
    this.tick("spare");
  }

  tick(need: Need): void {
    for (const link of [this.link, this.redialLink]) {
      if (link?.busy && ++link.silentTicks >= PATIENCE_TICKS) link.destroy("no answer");
    }
    this.link ??= this.dial();
    if (!this.link.busy) void this.probe(this.link);

    const due = need === "searching" || (need === "in use" && ++this.ticksSinceRedial >= REDIAL_TICKS);
    if (due && this.role && !this.redialLink && !this.host.options.socketPath) void this.redial();
  }

  /** What the server says those connections are doing, by id. One that it does not know is absent. */
  async threadStates(ids: number[]): Promise<Map<number, string>> {
    if (!this.link || !this.role) throw new Error("The server cannot be reached");
    const sql = "SELECT id AS id, state AS state FROM information_schema.processlist WHERE id IN (?)";
    const [rows] = await this.link.send({ sql, values: [ids] });
    return new Map((rows as { id: number; state: string | null }[]).map(({ id, state }) => [id, state ?? ""]));
  }

  close(): void {
    this.redialLink?.end();
    this.link?.end();
  }

  private dial(): Link {
    const link: Link = new Link(this.host, (cause) => {
      if (link === this.redialLink) this.redialLink = undefined;
      if (link !== this.link) return;
      this.link = undefined;
      this.enter(undefined, cause);
    });
    return link;
  }

  private async probe(link: Link): Promise<void> {
    const role = await ask(link, this.role);
    if (role && link === this.link) this.enter(role, undefined);
  }

  /**
   * An open connection stays with its server when a DNS name or a proxy moves to another, so only a new one shows the
   * move. A move to a server that takes no writes is not followed: DNS may give both answers for a while.
   */
  private async redial(): Promise<void> {
    this.ticksSinceRedial = 0;
    const link = this.dial();
    this.redialLink = link;
    const role = await ask(link, undefined);
    if (role === undefined) return;
    const changed = role.server === this.role?.server ? role.grouped !== this.role.grouped : role.state === "writable";
    if (!changed) return link.end();
    const former = this.link;
    [this.link, this.redialLink] = [link, undefined];
    former?.end();
    this.enter(role, undefined);
  }

  private enter(role: Role | undefined, fault: string | undefined): void {
    const same = fault === this.fault && role?.state === this.role?.state && role?.server === this.role?.server;
    [this.role, this.fault] = [role, fault];
    if (!same) this.onChange();
  }
}

/** Without `known`, the link is new. A link that fails is closed, and gives no role. */
async function ask(link: Link, known: Grouping | undefined): Promise<Role | undefined> {
  const rowsOf: Ask = async (sql) => (await link.send({ sql }))[0];
  try {
    if (known) return await readRole(rowsOf, { grouped: known.grouped, elects: known.elects });
    await rowsOf(SETTINGS);
    return await readRole(rowsOf, await readGrouping(rowsOf));
  } catch (error) {
    link.destroy(`it refuses queries: ${(error as NodeJS.ErrnoException).code}`);
    return undefined;
  }
}
