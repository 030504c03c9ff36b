import { expect } from "vitest";
import { sql, trusted } from "../../db/sql.ts";
import type { TestBroker } from "../support/broker.ts";

type Node = Pick<TestBroker, "broker" | "post" | "get">;

/** Starts an erasure, lets it run to its end, and returns it. */
export async function erase(mq: Node, subject: object) {
  const { id } = await mq.post("/erasures", subject);
  await mq.broker.upkeep.run("erasures");
  const erasure = await mq.get(`/erasures/${id}`);
  expect(erasure.state).toBe("done");
  return erasure;
}

/** Every way in which a dump could hold the text: plain, escaped, in hexadecimal, and at any place in Base64. */
export function spellingsOf(text: string) {
  const bytes = Buffer.from(text);
  const base64 = [0, 1, 2].map((skip) => bytes.subarray(skip).toString("base64").slice(0, -4));
  const escaped = text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const hex = bytes.toString("hex");
  return [text, escaped, encodeURIComponent(text), hex, hex.toUpperCase(), ...base64];
}

/** Reads every value of every table, and names the columns that hold any of the texts. */
export async function columnsHolding({ broker: { db } }: Pick<Node, "broker">, ...texts: string[]) {
  const tables = await db.query<{ name: string }>(
    sql`SELECT CAST(table_name AS CHAR) AS name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE'`,
  );
  const spellings = texts.flatMap(spellingsOf);
  const columns = new Set<string>();
  await db.snapshot((view) =>
    Promise.all(
      tables.map(async ({ name }) => {
        for (const row of await view.query<object>(sql`SELECT * FROM ${trusted(name)}`))
          for (const [column, value] of Object.entries(row))
            if (spellings.some((spelling) => String(value).includes(spelling))) columns.add(`${name}.${column}`);
      }),
    ),
  );
  return [...columns].sort();
}
