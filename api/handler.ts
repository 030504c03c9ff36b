import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import type { Actor } from "../broker/access/actor.ts";
import type { Broker } from "../broker/broker.ts";
import type { ParsedInput, Route, RouteOutput, Routes } from "../contract/route.ts";

export interface Call {
  broker: Broker;
  actor: Actor;
  headers: IncomingHttpHeaders;
  /** The body as it was sent. */
  source: string;
  /** The most that a pull may return, if that is limited further. */
  pullBytes?: number;
  /** Runs the listener if the caller hangs up before the answer. */
  onHangUp(listener: () => void): void;
}

/** An answer that is sent as it is, with headers of its own. */
export class Download {
  readonly content: Readable | Buffer;
  readonly headers: Record<string, string>;

  constructor(content: Readable | Buffer, headers: Record<string, string>) {
    this.content = content;
    this.headers = headers;
  }
}

export type Handler<R extends Route> = (call: Call, input: ParsedInput<R>) => Promise<RouteOutput<R> | Download>;

export type Handlers<All extends Routes> = { [Name in keyof All]: Handler<All[Name]> };
