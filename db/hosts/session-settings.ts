const NO_LIMIT = "18446744073709551615";
/** How long a statement waits for a row that another transaction has locked. */
export const LOCK_WAIT_SECONDS = 3;

/**
 * Every session setting that the SQL relies on, so that neither the server's defaults nor its `init_connect` matter.
 *
 * - READ COMMITTED: gap locks would make claims block inserts.
 * - `NAMES` and `sql_mode`: escaping relies on them. `lc_messages`: errors are read, and cleaned of values.
 * - `completion_type`: a COMMIT must neither begin a transaction nor close the connection.
 * - `auto_increment_increment`: the ids of one INSERT are consecutive.
 * - The limits: none may cut a result short or refuse a statement.
 *
 * MariaDB alone runs the first comment, and MySQL alone the second.
 */
export const SESSION_SETTINGS = `SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE;
  SET NAMES utf8mb4 COLLATE utf8mb4_bin, SESSION time_zone = '+00:00', lc_messages = 'en_US',
    sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, completion_type = 'NO_CHAIN',
    sql_safe_updates = 0, sql_auto_is_null = 0, unique_checks = 1, auto_increment_increment = 1,
    auto_increment_offset = 1, div_precision_increment = 4, max_sort_length = 1024, group_concat_max_len = 16777216,
    sql_select_limit = ${NO_LIMIT}, max_join_size = ${NO_LIMIT}, sql_big_selects = 1,
    innodb_lock_wait_timeout = ${LOCK_WAIT_SECONDS}, lock_wait_timeout = 60
    /*M! , max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0,
      idle_write_transaction_timeout = 0 */
    /*!80000 , max_execution_time = 0 */`;

/** The server closes a connection that has been silent for this long, or that takes this long to read an answer. */
export function silenceLimit(seconds: number): string {
  return `SET SESSION wait_timeout = ${seconds}, net_read_timeout = ${seconds}, net_write_timeout = ${seconds}`;
}
