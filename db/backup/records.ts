import { z } from "zod";

export const Header = z.object({
  format: z.literal("glassmq-backup"),
  version: z.literal(1),
  takenAt: z.string(),
  migrations: z.array(z.string()),
});
export type Header = z.output<typeof Header>;

const Table = z.object({
  table: z.string(),
  create: z.string().startsWith("CREATE TABLE "),
  columns: z.array(z.object({ name: z.string(), binary: z.boolean() })),
});
export type Table = z.output<typeof Table>;

/** Values as the server prints them. Those of binary columns are in base64. */
export type Row = (string | null)[];

/** What is not a row. */
export const Mark = z.union([Header, Table, z.object({ rows: z.number() })]);

/** A backup is a header, then each table followed by its rows, then the number of all rows. */
export type BackupRecord = z.output<typeof Mark> | Row;
