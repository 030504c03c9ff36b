import { LIMITS } from "../../contract/limits.ts";
import { decode, type StoredMessage, validate } from "../consume/decode.ts";
import { isVerdict } from "../consume/verdict.ts";
import { hasCode, wholeNumber } from "../ground/error.ts";
import type { DecodeOptions, HandlerContext, Log, Message } from "../ground/interfaces.ts";
import { firstLine, messageLog } from "../ground/log.ts";
import { Outage, pause, pauseMs } from "../ground/outage.ts";
import { HandlerScope } from "../ground/trace.ts";
import type { Connection } from "../http/connection.ts";

export interface ReadOptions<Data = unknown> extends DecodeOptions<Data> {
  topic: string;
  /** The name under which the broker keeps this reader's offsets. Without one, every start begins at `from`. */
  reader?: string;
  /** Default all. */
  partitions?: number[];
  /** Where to begin with no saved offset: `earliest` (the default), `latest`, an offset or a time. */
  from?: string | Date;
  /** The most messages in one read. Default 100. */
  batchSize?: number;
  /** Go on from the first offset left when retention has removed unread ones. By default the reader stalls and warns. */
  skipRemoved?: boolean;
}

export type StreamContext = Pick<HandlerContext, "signal" | "log">;

export type StreamHandler<Data = unknown> = (message: Message<Data>, context: StreamContext) => unknown;

interface Page {
  messages: StoredMessage[];
  nextOffset: string;
}

const WAIT_MS = 20_000;

/** Reads one partition in order, and saves how far it has come. */
export class PartitionReader<Data> {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #options: ReadOptions<Data>;
  readonly #handler: StreamHandler<Data>;
  readonly #scope: HandlerScope;
  readonly #signal: AbortSignal;
  readonly #handlerSignal: AbortSignal;
  readonly #log: Log;
  readonly #batchSize: number;
  readonly #stopRetrying = new AbortController();
  #hasEnded = false;
  #next = "earliest";
  #saved: string | undefined;

  constructor(
    connection: Connection,
    path: string,
    options: ReadOptions<Data>,
    handler: StreamHandler<Data>,
    { signal, handlerSignal, log }: StreamContext & { handlerSignal: AbortSignal },
  ) {
    this.#connection = connection;
    this.#path = path;
    this.#options = options;
    this.#handler = handler;
    this.#scope = new HandlerScope(connection.origins);
    this.#signal = signal;
    this.#handlerSignal = handlerSignal;
    this.#log = log;
    this.#batchSize = wholeNumber("batchSize", options.batchSize ?? 100, 1, LIMITS.batch);
  }

  /** Turns `latest` or a time into an offset now, so that what is published from here on is read. */
  async findOffset(): Promise<void> {
    const saved = await this.#readSaved();
    const page = saved === undefined ? await this.#readFirst(this.#options.from ?? "earliest") : undefined;
    this.#saved = saved;
    this.#next = saved ?? page?.messages[0]?.offset ?? page?.nextOffset ?? "earliest";
    await this.#saveOffset();
  }

  async readUntilStopped(): Promise<void> {
    const signal = this.#signal;
    const outage = new Outage(this.#log, "reading");
    let hasFailed = false;
    while (!signal.aborted) {
      try {
        if (hasFailed) await this.#followRestore();
        hasFailed = false;
        const path = `${this.#path}/messages?from=${this.#next}&max=${this.#batchSize}&waitMs=${WAIT_MS}`;
        const page = await this.#connection.send<Page>({ method: "GET", path, waitMs: WAIT_MS, signal });
        outage.end();
        await this.#handlePage(page);
        await this.#saveOffset();
      } catch (error) {
        hasFailed = true;
        if (!this.#options.skipRemoved || !hasCode(error, "offset_removed")) await outage.wait(error, signal);
        else {
          this.#log.warn({ error: firstLine(error) }, "skipping offsets that retention has removed");
          this.#next = "earliest";
        }
      }
    }
  }

  /** Saves the offset with one try, whether or not the handler has returned. A failure is only logged. */
  async saveLastOffset(): Promise<void> {
    this.#stopRetrying.abort();
    await this.#saveOffset().catch((error) => this.#log.warn({ error: firstLine(error) }, "the offset was not saved"));
  }

  /** It saves nothing after this, since another reader of its name may have gone further by then. */
  end(): void {
    this.#hasEnded = true;
  }

  async #readSaved(): Promise<string | undefined> {
    const { reader } = this.#options;
    try {
      return reader ? (await this.#get<{ offset: string }>(this.#readerPath(reader))).offset : undefined;
    } catch (error) {
      if (hasCode(error, "not_found")) return undefined;
      throw error;
    }
  }

  #readFirst(from: string | Date): Promise<Page> {
    const query = new URLSearchParams({ from: from instanceof Date ? from.toISOString() : from, max: "1" });
    return this.#get<Page>(`${this.#path}/messages?${query}`).catch((error: unknown) =>
      this.#options.skipRemoved && hasCode(error, "offset_removed")
        ? this.#readFirst("earliest")
        : Promise.reject(error),
    );
  }

  /** A stream that was restored, or deleted and made again, gives other messages the offsets that this has passed. */
  async #followRestore(): Promise<void> {
    if (this.#saved === undefined || Number((await this.#readSaved()) ?? -1) >= Number(this.#saved)) return;
    await this.findOffset();
    this.#log.warn({ offset: this.#next }, "the saved offset has gone back, so reading goes on from there");
  }

  async #handlePage({ messages, nextOffset }: Page): Promise<void> {
    for (const message of messages) {
      if (!(await this.#handleUntilDone(message))) return;
      this.#next = String(Number(message.offset) + 1);
    }
    // It lies further on if the offsets after the last message have been erased.
    this.#next = nextOffset;
  }

  /** A stream has no dead letters, so a failure holds the partition until the handler succeeds or says `dead`. */
  async #handleUntilDone(stored: StoredMessage): Promise<boolean> {
    const context = { signal: this.#handlerSignal, log: messageLog(this.#log, stored) };
    for (let failures = 1; !this.#signal.aborted; failures++) {
      try {
        const message = decode(stored, this.#options.raw);
        const data = await validate(message.data, this.#options);
        const ending = await this.#scope.run(stored, () => this.#handler({ ...message, data }, context));
        if (isVerdict(ending)) throw ending;
        return true;
      } catch (error) {
        const decision = isVerdict(error) ? error.decision : undefined;
        if (decision?.kind === "dead") context.log.error({ error: firstLine(error) }, "skipped the message");
        if (decision?.kind === "dead" || decision?.kind === "duplicate" || decision?.kind === "success") return true;
        const reason = decision?.kind === "forward" ? "A stream reader cannot forward; publish instead." : error;
        if (decision?.kind !== "release") {
          context.log.warn({ error: firstLine(reason), attempt: failures }, "the handler failed");
        }
        // A pause of 0 is no pause, and leaves the back-off as it is.
        const askedMs =
          decision?.kind === "forward" ? undefined : (decision?.delayMs ?? (decision?.pauseMs || undefined));
        // Nobody else could take a released message, so releasing it at once would only spin.
        const spins = decision?.kind === "release" && askedMs === 0;
        await pause(spins || askedMs === undefined ? pauseMs(failures) : askedMs, this.#signal);
      }
    }
    return false;
  }

  async #saveOffset(): Promise<void> {
    const { reader } = this.#options;
    const offset = this.#next;
    if (!reader || this.#hasEnded || offset === this.#saved || offset === "earliest") return;
    const call = { method: "PUT", path: this.#readerPath(reader), body: JSON.stringify({ offset }) };
    await this.#connection.persist({ ...call, stopRetrying: this.#stopRetrying.signal });
    this.#saved = offset;
  }

  #readerPath(reader: string): string {
    return `${this.#path}/readers/${encodeURIComponent(reader)}`;
  }

  #get<Answer>(path: string): Promise<Answer> {
    return this.#connection.persist({ method: "GET", path, signal: this.#signal });
  }
}
