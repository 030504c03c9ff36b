import type { Socket } from "node:net";
import mysql, { type FieldPacket, type QueryOptions } from "mysql2";
import { fromDriver, meansReadOnly, unavailable } from "../errors.ts";
import type { DatabaseHost } from "./address.ts";

export type Answer = [results: unknown, fields: FieldPacket[] | undefined];

/**
 * How often connections are looked after. Silence is counted in these ticks and not by the clock, because a process
 * that was busy or frozen has not read its sockets, and would blame the database for its own pause.
 */
export const TICK_MS = 500;

/** One connection to one server. Statements may be sent while it still connects. */
export class Link {
  /** Why it is closed, once it is. */
  fault: string | undefined;
  /** Ticks since an answer was due. Its owner counts them. */
  silentTicks = 0;
  /** When the server last answered, by `performance.now()`. */
  answeredAt = performance.now();
  private readonly driver: mysql.Connection;
  private readonly unanswered = new Set<(error: Error) => void>();
  private readonly onClose: (cause: string) => void;

  constructor(host: DatabaseHost, onClose: (cause: string) => void) {
    this.onClose = onClose;
    this.driver = mysql.createConnection({
      ...host.options,
      charset: "utf8mb4_bin",
      multipleStatements: true,
      decimalNumbers: true,
      trace: false,
    });
    this.driver.on("error", (error: NodeJS.ErrnoException) => this.destroy(error.code ?? "connection lost"));
  }

  /** The server's id for this connection, once it is made. */
  get threadId(): number | null {
    return this.driver.threadId;
  }

  get busy(): boolean {
    return this.unanswered.size > 0;
  }

  send(query: QueryOptions): Promise<Answer> {
    return this.exchange((done) => this.driver.query(query, done));
  }

  /** Sends several statements at once. Each one's answer is passed on as soon as it is known to be whole. */
  async sendAll(sql: string, onAnswer: (answer: Answer) => void): Promise<void> {
    await this.exchange((done) => {
      let table: [unknown[], FieldPacket[]] | undefined;
      this.driver
        .query(sql)
        .on("fields", (fields: FieldPacket[] | undefined) => {
          if (table) onAnswer(table);
          table = fields && [[], fields];
        })
        .on("result", (result) => (table ? table[0].push(result) : onAnswer([result, undefined])))
        .on("error", (error) => {
          table = undefined;
          done(error);
        })
        .on("end", () => {
          if (table) onAnswer(table);
          done(null);
        });
    });
  }

  async ping(): Promise<void> {
    await this.exchange((done) => this.driver.ping(done));
  }

  /** Fails whatever is unanswered. The driver's own `destroy` would wait for a peer that may never speak again. */
  destroy(cause: string): void {
    if (!this.markClosed(cause)) return;
    this.driver.destroy();
    this.socket.destroy();
  }

  /** Closes it by the protocol, so that the server logs no warning. */
  end(): void {
    if (this.busy) this.destroy("closed");
    else if (this.markClosed("closed")) {
      this.driver.end(() => {});
      this.socket.end(() => this.socket.destroy());
    }
  }

  private get socket(): Socket {
    return (this.driver as unknown as { stream: Socket }).stream;
  }

  private markClosed(cause: string): boolean {
    if (this.fault !== undefined) return false;
    this.fault = cause;
    for (const fail of this.unanswered) fail(unavailable(cause));
    this.unanswered.clear();
    this.onClose(cause);
    return true;
  }

  private exchange(
    begin: (done: (error: mysql.QueryError | null, results?: unknown, fields?: Answer[1]) => void) => void,
  ): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.fault !== undefined) return reject(unavailable(this.fault));
      begin((error, results, fields) => {
        this.unanswered.delete(reject);
        this.silentTicks = 0;
        this.answeredAt = performance.now();
        if (!error) return resolve([results, fields]);
        reject(fromDriver(error));
        // After a switchover this connection leads to a server that will never take a write again.
        if (error.fatal || meansReadOnly(error.errno)) this.destroy(error.code ?? "connection lost");
      });
      if (this.fault === undefined) this.unanswered.add(reject);
    });
  }
}
