import { createReadStream, createWriteStream } from "node:fs";
import { open, rename, rm, stat } from "node:fs/promises";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { constants, createGunzip, createGzip } from "node:zlib";
import { type BackupRecord, Header, Mark, type Row } from "../../db/backup/records.ts";

export interface BackupSummary extends Header {
  tables: string[];
  rows: number;
}

const CHUNK_CHARACTERS = 1 << 18;

/**
 * One record a line as JSON, compressed with gzip, whose checksum shows damage. Only its owner may read the file. It
 * gets its name once it is whole and on disk, so a backup that fails does not replace an earlier one.
 */
export async function writeBackupFile(file: string, records: AsyncIterable<BackupRecord>): Promise<void> {
  const existing = await stat(file).catch(() => undefined);
  if (file === "-" || existing?.isFile() === false) throw new Error(`${file} is not a file. Name the file to write.`);
  const partial = `${file}.partial-${process.pid}`;
  try {
    const output = createWriteStream(partial, { mode: 0o600, flags: "wx" });
    await pipeline(toChunks(records), createGzip({ level: constants.Z_BEST_SPEED }), output);
    await syncToDisk(partial);
    await rename(partial, file);
    await syncToDisk(path.dirname(file));
  } catch (error) {
    await rm(partial, { force: true });
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw syscall === "open" || syscall === "write" ? new Error(`${file} cannot be written (${code}).`) : error;
  }
}

async function* toChunks(records: AsyncIterable<BackupRecord>): AsyncGenerator<string> {
  let chunk = "";
  for await (const record of records) {
    chunk += `${JSON.stringify(record)}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

async function syncToDisk(file: string): Promise<void> {
  const handle = await open(file);
  await handle.sync().finally(() => handle.close());
}

export async function* readBackupFile(file: string): AsyncGenerator<BackupRecord> {
  const text = createGunzip({ chunkSize: CHUNK_CHARACTERS });
  // A failure of either stream ends the loop below with its error.
  pipeline(createReadStream(file), text).catch(() => {});
  let unfinished = "";
  for await (const chunk of text.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const record: unknown = JSON.parse(line);
      yield Array.isArray(record) ? (record as Row) : Mark.parse(record);
    }
  }
}

/** Reads the whole file, and throws unless it is a complete backup. */
export async function checkBackupFile(file: string): Promise<BackupSummary> {
  let header: Header | undefined;
  let stated: number | undefined;
  let rows = 0;
  const tables: string[] = [];
  try {
    for await (const record of readBackupFile(file)) {
      header ??= Header.parse(record);
      if (Array.isArray(record)) rows++;
      else if ("table" in record) tables.push(record.table);
      else if ("rows" in record) stated = record.rows;
    }
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (syscall !== undefined) throw new Error(`${file} cannot be read (${code}).`);
    stated = undefined;
  }
  if (header === undefined) {
    throw new Error(
      `${file} is not a file that glassmq backup wrote, or its start is damaged. An SQL dump is loaded with mariadb or mysql.`,
    );
  }
  if (stated !== rows) throw new Error(`${file} is damaged or cut short after ${rows} rows. Nothing was changed.`);
  return { ...header, tables, rows };
}
