import type { Pool } from "mysql2/promise";
import { fingerprint } from "../broker/causes/fingerprint.ts";
import { floorTo, TIERS } from "../broker/insight/steps.ts";
import { DAY_MS } from "../contract/limits.ts";
import { NEVER_READY } from "../db/queue/delivery-rows.ts";
import { times } from "./loops.ts";
import { SHAPES } from "./system.ts";
import { type Api, groupPath } from "./systems/http.ts";
import { readNumber } from "./systems/mariadb.ts";
import { NUMBER_DIGITS, PADDING } from "./tracker.ts";

const TOPICS = 10;
const GROUPS_PER_TOPIC = 20;
const GROUPS = TOPICS * GROUPS_PER_TOPIC;
/** Under the 3 days after which the archive would begin to take them. */
const HISTORY_MS = 2 * DAY_MS;
const CHUNK = 100_000;

export const ERRORS = ["TypeError: sku is undefined", "HTTP 503 from the stock service", "Error: connect ECONNREFUSED"];

export const topicName = (index: number): string => `stored_${index}`;
export const groupName = (index: number): string => `service_${index}`;
export const keyOf = (id: number): string => `order-${String(id).padStart(NUMBER_DIGITS, "0")}`;

const body = (number: string): string => `CONCAT(LPAD(${number}, ${NUMBER_DIGITS}, '0'), '${PADDING}')`;
const MESSAGE = "messages (id,topic_id,published_at,refs,size,weight,message_key,body)";
const RUN = "fresh_runs (group_id,first_id,last_id,due_at,weight)";
const DETOUR = `detours (group_id,message_id,state,due_at,changed_at,attempts,turns,events,generation,weight,failures,
  blocked,watched,ready_at,wake_at,dead_reason,fingerprint,attempted_at)`;

/** The topics and groups that `Seeder.history` fills. They must be the database's first, so that their ids count from 1. */
export async function createCatalog(api: Pick<Api, "call">): Promise<void> {
  for (let index = 0; index < GROUPS; index++) {
    const group = groupName(index % GROUPS_PER_TOPIC);
    await api.call("PUT", groupPath(topicName(Math.floor(index / GROUPS_PER_TOPIC)), group), {
      filter: { routingKeys: [group] },
    });
  }
}

/** Writes by SQL the rows that traffic would have left, at over ten times the speed. */
export class Seeder {
  private readonly pool: Pool;
  private readonly now = Date.now();

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /**
   * Finished messages, spread evenly over two days and 200 groups, each with a key and one delivery. The dead ones are
   * the oldest of the first topic, which makes them the hardest to find.
   */
  async history(count: number, dead: number): Promise<void> {
    await this.createNumbers();
    const at = (id: string): string => `${this.now - HISTORY_MS} + (${id}) * ${HISTORY_MS} DIV ${count + 1}`;
    const key = `CONCAT('order-', LPAD(n + 1, ${NUMBER_DIGITS}, '0'))`;
    const topic = `n % ${GROUPS} DIV ${GROUPS_PER_TOPIC} + 1`;
    const deliveries = async (): Promise<void> => {
      for (let group = 1; group <= GROUPS; group++) {
        const total = Math.ceil((count - group + 1) / GROUPS);
        const died = group <= GROUPS_PER_TOPIC ? Math.min(Math.ceil(dead / GROUPS_PER_TOPIC), total) : 0;
        await this.finish(group, total, died, at);
      }
      await this.fill("message_keys (message_key,message_id,topic_id)", `${key}, n + 1, ${topic}`, count);
    };
    await Promise.all([
      this.fill(MESSAGE, `n + 1, ${topic}, ${at("n + 1")}, 1, 256, 512, ${key}, ${body("n")}`, count),
      deliveries(),
    ]);
    await this.charts(count);
  }

  /** Messages that wait in a group: due now, as batches leave them, or later. Their bodies are numbered from `firstNumber`. */
  async waiting(topic: string, count: number, firstNumber: number, dueAt?: number): Promise<void> {
    await this.createNumbers();
    const [topicId, groupId] = await Promise.all(
      ["topic_id", "id"].map((column) =>
        readNumber(this.pool, `SELECT ${column} FROM topic_groups WHERE topic_name = '${topic}'`),
      ),
    );
    const last = await readNumber(this.pool, "SELECT MAX(id) FROM messages");
    const { size } = SHAPES.batch;
    const [id, due] = [`${last} + n + 1`, `${dueAt} + n`];
    const run = `${last} + n * ${size} + 1, ${last} + LEAST((n + 1) * ${size}, ${count})`;
    await Promise.all([
      this.fill(MESSAGE, `${id}, ${topicId}, ${this.now}, 1, 256, 512, NULL, ${body(`n + ${firstNumber}`)}`, count),
      dueAt === undefined
        ? this.fill(RUN, `${groupId}, ${run}, ${this.now}, 512`, Math.ceil(count / size))
        : this.fill(
            DETOUR,
            `${groupId}, ${id}, 'scheduled', ${due}, ${this.now}, 0,0,0,0, 512, 0,0,0, ${due}, ${due}, NULL, NULL, NULL`,
            count,
          ),
    ]);
    await this.count(Number(groupId), dueAt === undefined ? { pending: count } : { scheduled: count });
  }

  private async finish(group: number, total: number, dead: number, at: (id: string) => string): Promise<void> {
    const id = `${group} + (n + ${dead}) * ${GROUPS}`;
    await this.fill(
      "succeeded (group_id,message_id,due_at,leased_at,changed_at,lease_id,consumer,version)",
      `${group}, ${id}, ${at(id)}, ${at(id)} + 3, ${at(id)} + 15, LPAD(n, 14, '0'), 'worker-1', '1.7'`,
      total - dead,
    );
    await this.count(group, { succeeded: total - dead, dead });
    if (dead === 0) return;
    const [deadId, pick] = [
      `${group} + n * ${GROUPS}`,
      (values: string[]): string => `ELT(n % ${values.length} + 1, '${values.join("','")}')`,
    ];
    const [diedAt, error, cause] = [`${at(deadId)} + 15`, pick(ERRORS), pick(ERRORS.map(fingerprint))];
    const history = "history (message_id,group_id,turn,seq,at,event,attempt,leased_at,error,fingerprint,reason)";
    await this.fill(
      DETOUR,
      `${group}, ${deadId}, 'dead', ${at(deadId)}, ${diedAt}, 1,1,2,0, 512, 1,0,0, ${NEVER_READY}, NULL, 'rejected', ${cause}, ${diedAt}`,
      dead,
    );
    await this.fill(
      history,
      `${deadId}, ${group}, 1, 0, ${diedAt}, 'failed', 1, ${at(deadId)}, ${error}, ${cause}, NULL`,
      dead,
    );
    await this.fill(history, `${deadId}, ${group}, 1, 1, ${diedAt}, 'dead', NULL, NULL, NULL, NULL, 'rejected'`, dead);
    await this.fill("error_samples (group_id,fingerprint,sample)", `${group}, ${cause}, ${error}`, ERRORS.length);
    await this.pool.query(`INSERT INTO error_groups (group_id,fingerprint,failures,dead,first_seen_at,last_seen_at)
      SELECT group_id, fingerprint, COUNT(*), COUNT(*), MIN(changed_at), MAX(changed_at) FROM detours WHERE group_id = ${group} GROUP BY 1, 2`);
  }

  /** Every bucket that the tiers keep of those two days; below a million messages, only the latest. */
  private async charts(messages: number): Promise<void> {
    const detail = JSON.stringify([times(12, (bucket) => [20 + 2 * bucket, 12 - bucket]), [["1.7", 78, 0]]]);
    for (const { step, keptMs } of TIERS) {
      const buckets = Math.floor(Math.min(keptMs, HISTORY_MS) / step);
      const each = Math.ceil((messages * step) / HISTORY_MS / GROUPS);
      await this.fill(
        "series (step,at,group_id,published,succeeded,failed,retries,died,growth,detail)",
        `${step}, ${floorTo(this.now, step) - step} - n DIV ${GROUPS} * ${step}, n % ${GROUPS} + 1, ${each}, ${each}, 0,0,0,0, '${detail}'`,
        Math.min(buckets * GROUPS, Math.ceil(messages / 3)),
      );
    }
  }

  private async count(
    group: number,
    { scheduled = 0, pending = 0, succeeded = 0, dead = 0 }: Record<string, number>,
  ): Promise<void> {
    await this.pool.query(`INSERT INTO ledger (group_id,at,scheduled,pending,processing,retrying,succeeded,dead,cancelled)
      VALUES (${group}, ${this.now}, ${scheduled}, ${pending}, 0, 0, ${succeeded}, ${dead}, 0)`);
  }

  /** Inserts a row for each `n` from 0. */
  private async fill(table: string, values: string, count: number): Promise<void> {
    for (let first = 0; first < count; first += CHUNK) {
      await this.pool.query(`INSERT INTO ${table} SELECT ${values}
        FROM (SELECT i + ${first} AS n FROM seed_numbers WHERE i < ${Math.min(CHUNK, count - first)}) numbers`);
    }
  }

  private async createNumbers(): Promise<void> {
    const digits = `(${times(10, (digit) => `SELECT ${digit} AS d`).join(" UNION ALL ")})`;
    const places = times(Math.log10(CHUNK), (place) => place);
    await this.pool.query(`CREATE TABLE IF NOT EXISTS seed_numbers (i BIGINT PRIMARY KEY)
      SELECT ${places.map((place) => `p${place}.d * ${10 ** place}`).join(" + ")} AS i
      FROM ${places.map((place) => `${digits} p${place}`).join(", ")} ORDER BY i`);
  }
}
