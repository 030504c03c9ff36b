import { Command, type Option } from "commander";
import type { Call } from "../client/ground/call.ts";
import type { ConnectionOptions } from "../client/http/connection.ts";
import { Connection } from "../client/http/connection.ts";
import { type Route, type RouteInput, type RouteOutput, routeUrl } from "../contract/route.ts";

export interface BrokerFlags {
  url?: string;
  token?: string;
  json?: boolean;
}

/** An alias or a wrapper script may set these, and its user may then override them. */
const MAY_BE_OVERRIDDEN = ["--url", "--token"];

/** Refuses two values for a flag that takes one. Commander would silently keep the last. */
class StrictCommand extends Command {
  override addOption(option: Option): this {
    super.addOption(option);
    let first: unknown;
    return this.on(`option:${option.name()}`, (value: unknown) => {
      first ??= value;
      const collects = typeof this.getOptionValue(option.attributeName()) === "object";
      if (first === value || collects || MAY_BE_OVERRIDDEN.includes(option.long ?? "")) return;
      throw new Error(`${option.long} is given more than once, but takes one value. Run the command once for each.`);
    });
  }
}

/** A command that talks to a running broker. */
export function brokerCommand(name: string): Command {
  return new StrictCommand(name)
    .option("--url <url>", "the broker, or several with commas between (GLASSMQ_URL, default http://127.0.0.1:8080)")
    .option("--token <token>", "an API token (GLASSMQ_TOKEN)")
    .option("--json", "print JSON, one value a line");
}

/** Rides out a broker's restart, without keeping someone who mistyped the address waiting for long. */
export function connectionOptions({ url, token }: BrokerFlags): ConnectionOptions {
  return { url, token, retryForMs: 5000 };
}

/** How many changes or reads are sent side by side. The broker commits changes that arrive together in one transaction. */
export const AT_ONCE = 20;

export type Api = Pick<BrokerApi, "call">;

/** Calls the contract's routes, with their types. */
export class BrokerApi {
  readonly connection: Connection;

  constructor(flags: BrokerFlags) {
    this.connection = new Connection(connectionOptions(flags));
  }

  call<R extends Route>(route: R, input: RouteInput<R>): Promise<RouteOutput<R>> {
    const call = callOf(route, input);
    return route.method === "POST" ? this.connection.send(call) : this.connection.persist(call);
  }

  download<R extends Route>(route: R, input: RouteInput<R>): Promise<AsyncIterable<Buffer>> {
    // A search may scan for a long time before it finds its next match.
    return this.connection.download({ ...callOf(route, input), waitMs: 600_000 });
  }
}

function callOf({ method, path }: Route, input: object): Call {
  const { params, query, body } = input as Partial<Record<"params" | "query" | "body", object>>;
  return { method, path: routeUrl(path, params, query), body: body && JSON.stringify(body) };
}
