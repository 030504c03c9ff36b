import CRC32 from "crc-32";
import type { Pool } from "mysql2/promise";
import type { Pulled } from "../../contract/consume.ts";
import { DAY_MS } from "../../contract/limits.ts";
import type { Bench } from "../bench.ts";
import { quantile, times, until } from "../loops.ts";
import { type Api, GROUP, groupPath } from "../systems/http.ts";

const TOPIC = "orders";
const FIELD = "data.customer.id";
const CUSTOMERS = 1_000_000;
const CHUNK = 1_000_000;
const RUN = 250;
const VISITS = 40;

/** Succeeded orders with an indexed customer, as rows. The topic and its group are the database's first. MariaDB only. */
async function seed(pool: Pool, count: number): Promise<void> {
  const at = `${Date.now() - DAY_MS} + seq * ${DAY_MS} DIV ${count}`;
  const customer = `CONCAT('c-', seq % ${CUSTOMERS})`;
  const body = `CONCAT('{"order":', seq, ',"customer":{"id":"', ${customer}, '"},"address":{"zip":"', seq % 9973, '"}}')`;
  for (let first = 1; first <= count; first += CHUNK) {
    await pool.query(`INSERT INTO messages (id,topic_id,published_at,refs,size,weight,body)
      SELECT seq, 1, ${at}, 1, LENGTH(${body}), 512, ${body} FROM seq_${first}_to_${Math.min(count, first + CHUNK - 1)}`);
  }
  await pool.query(`INSERT INTO succeeded_runs (group_id,first_id,last_id,due_at,leased_at,changed_at)
    SELECT 1, seq, LEAST(seq + ${RUN - 1}, ${count}), ${at}, ${at}, ${at} FROM seq_1_to_${count}_step_${RUN}`);
  // In the order of the primary key, and without the other index, this takes a fraction of the time.
  await pool.query("ALTER TABLE search_values DROP KEY by_message");
  await pool.query(`INSERT INTO search_values (topic_id,field_hash,value_hash,message_id)
    SELECT 1, ${CRC32.str(FIELD)}, CAST(CRC32(${customer}) ^ 0x80000000 AS SIGNED) - 2147483648 AS hash, seq
    FROM seq_1_to_${count} ORDER BY hash, seq`);
  await pool.query("ALTER TABLE search_values ADD KEY by_message (message_id)");
}

/** 3,000 more orders with 200 fields each. A tenth lack their zip, and die. Returns the path of that cause. */
async function failSome(api: Api): Promise<string> {
  for (let batch = 0; batch < 3; batch++) {
    const messages = times(1000, (index) => ({
      data: {
        address: index % 10 === 0 ? {} : { zip: "1" },
        ...Object.fromEntries(times(200, (field) => [`f${field}`, Math.floor(Math.random() * 10 ** (field % 6))])),
      },
    }));
    await api.call("POST", `/topics/${TOPIC}/messages`, { messages });
    const { deliveries } = await api.call<Pulled>("POST", `${groupPath(TOPIC)}/pull`, { max: 1000 });
    const acks = deliveries.map(({ receipt, data }) =>
      data?.includes("zip") ? { receipt, outcome: "success" } : { receipt, outcome: "dead", error: "no zip" },
    );
    await api.call("POST", `${groupPath(TOPIC)}/ack`, { acks });
  }
  const { errors } = await api.call<{ errors: { fingerprint: string }[] }>("GET", `/errors?topic=${TOPIC}`);
  return `/topics/${TOPIC}/errors/${errors[0]?.fingerprint}`;
}

/** Searches by a field, and a cause's traits, with 10,000,000 stored in one group. */
export async function finding(bench: Bench): Promise<void> {
  const count = bench.scaled(10_000_000);
  await bench.withGlass("finding", async (glass) => {
    const { api } = glass;
    await api.call("PUT", `/topics/${TOPIC}`, { searchFields: [FIELD] });
    await api.call("PUT", groupPath(TOPIC), {});
    await glass.offline(() => seed(glass.database.pool, count));
    const cause = await failSome(api);
    const customer = (): string => `c-${1 + Math.floor(Math.random() * (Math.min(count, CUSTOMERS) - 1))}`;
    const reads: [name: string, path: () => string, list: string, atMost: number][] = [
      [
        "List by a search field",
        () => `/deliveries?topic=${TOPIC}&field=${FIELD}&equals=${customer()}`,
        "deliveries",
        100,
      ],
      [
        "Search box, a log line",
        () => `/search?q=WARN no invoice for customerId=${customer()} after 3 tries`,
        "messages",
        100,
      ],
      ["Traits, 200 fields", () => `${cause}/traits?group=${GROUP}`, "traits", 1000],
    ];
    for (const [name, path, list, atMost] of reads) {
      const timings: number[] = [];
      for (let visit = 0; visit < VISITS; visit++) {
        const startedAt = performance.now();
        const answer = await api.call<Record<string, unknown[]>>("GET", encodeURI(path()));
        timings.push(performance.now() - startedAt);
        if (!answer[list]?.length) throw new Error(`${name} found nothing`);
      }
      bench.report.add("finding", `${name}, p95`, quantile(timings, 0.95), "ms", { atMost });
    }

    const filled = Math.min(count / 2, 200_000);
    const startedAt = performance.now();
    await api.call("PUT", `/topics/${TOPIC}`, { searchFields: [FIELD, "data.address.zip"] });
    const reached = `SELECT 1 FROM search_fields WHERE field = 'data.address.zip' AND indexed_from <= ${count - filled}`;
    await until(async () => ((await glass.database.pool.query(reached))[0] as unknown[]).length > 0, DAY_MS, 200);
    bench.report.add(
      "finding",
      "Indexing stored messages",
      (filled * 1000) / (performance.now() - startedAt),
      "messages/s",
    );
  });
}
