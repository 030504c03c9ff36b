/**
 * A released migration is never edited. DDL is not transactional and a node may die halfway, so every step must be
 * safe to run again.
 */
export interface Migration {
  name: string;
  steps: Step[];
}

/** A statement that is safe to repeat, or one that is skipped when the query `unless` returns a row. */
export type Step = string | { run: string; unless: string };

export function createTable(name: string, definition: string): string {
  return `CREATE TABLE IF NOT EXISTS ${name} (${definition}) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin`;
}

const HERE = "table_schema = DATABASE() AND table_name =";

/** One ALTER TABLE, which has been done if the table has this column. MySQL has no IF NOT EXISTS for columns. */
export function alterTable(table: string, change: string, newColumn: string): Step {
  const unless = `SELECT 1 FROM information_schema.columns WHERE ${HERE} '${table}' AND column_name = '${newColumn}'`;
  return { run: `ALTER TABLE ${table} ${change}`, unless };
}

/** Both servers add a last column without copying the table. */
export function addColumn(table: string, column: string, definition: string): Step {
  return alterTable(table, `ADD COLUMN ${column} ${definition}`, column);
}

/** It reads the whole table, so it is for small ones. */
export function addIndex(table: string, name: string, columns: string): Step {
  const unless = `SELECT 1 FROM information_schema.statistics WHERE ${HERE} '${table}' AND index_name = '${name}'`;
  return { run: `ALTER TABLE ${table} ADD KEY ${name} (${columns})`, unless };
}
