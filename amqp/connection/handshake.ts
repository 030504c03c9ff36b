import type { Actor } from "../../broker/access/actor.ts";
import type { Authenticator } from "../../broker/access/authenticate.ts";
import { Problem } from "../../contract/problem.ts";
import type { FieldTable } from "../../domain/amqp/field-table.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import type { Transport } from "../socket/transport.ts";
import type { FieldsOf, Method, MethodName } from "../wire/methods.ts";
import { agreedLimit, loginRefused, readCredentials, TUNE } from "./login.ts";

export interface Login extends FieldsOf<"connection.tune-ok"> {
  user: string;
  token: string;
  actor: Actor;
  clientProperties: FieldTable;
  virtualHost: string;
}

const STATES = { "connection.start-ok": "starting", "connection.tune-ok": "tuning", "connection.open": "opening" };

export function unexpectedMethod(state: string): Refusal {
  return new Refusal("CHANNEL_ERROR", `unexpected method in connection state ${state}`);
}

/** From `connection.start-ok` to `connection.open`. */
export class Handshake {
  clientProperties: FieldTable = new Map();
  private readonly transport: Transport;
  private readonly authenticator: Authenticator;
  private readonly login: Partial<Login> = {};
  /** Null while it is the server's turn. */
  private expected: (MethodName & keyof typeof STATES) | null = "connection.start-ok";

  constructor(transport: Transport, authenticator: Authenticator) {
    this.transport = transport;
    this.authenticator = authenticator;
  }

  /** Resolves to the login at the last step. */
  async take(method: Method): Promise<Login | undefined> {
    const { expected, login } = this;
    if (method.name !== expected) throw unexpectedMethod(expected ? STATES[expected] : "securing");
    this.expected = null;
    if (method.name === "connection.open") return { ...login, virtualHost: method.virtualHost } as Login;
    if (method.name === "connection.start-ok") await this.authenticate(method);
    else {
      login.frameMax = agreedLimit("frame_max", method.frameMax);
      login.channelMax = agreedLimit("channel_max", method.channelMax);
      login.heartbeat = method.heartbeat;
      this.expected = "connection.open";
    }
    return undefined;
  }

  private async authenticate(method: Method<"connection.start-ok">): Promise<void> {
    const { clientProperties } = method;
    this.clientProperties = clientProperties;
    const { user, token } = readCredentials(method);
    const actor = await this.authenticator.authenticate({ token }).catch((error: unknown) => {
      throw error instanceof Problem && error.code === "unauthenticated" ? loginRefused(method.mechanism) : error;
    });
    Object.assign(this.login, { user, token, actor, clientProperties });
    this.expected = "connection.tune-ok";
    this.transport.send(0, "connection.tune", TUNE);
  }
}
