import { Problem } from "../../../contract/problem.ts";
import { Refusal } from "../../../domain/amqp/refusal.ts";
import { type Actor, authorize, coversGroup, coversTopic, holds } from "../../access/actor.ts";
import type { Authenticator } from "../../access/authenticate.ts";
import { couldBeSecret } from "../../access/secrets.ts";

/** Who uses a topic's queues and exchanges. */
export interface Caller {
  actor: Actor;
  topic: string;
  /** Absent over HTTP. */
  connection?: ClientConnection;
}

export interface ClientCaller extends Caller {
  connection: ClientConnection;
}

/** What a client says of itself, and where it is. */
export interface ClientFacts {
  user: string;
  name: string | null;
  library: string | null;
  /** Of the application. */
  version: string | null;
  address: string;
  tls: boolean;
}

export interface ClientConnection extends ClientFacts {
  id: string;
  /** The registration of this node that it belongs to. */
  nodeId: string;
  topicId: number;
  /** Its name in history and on leases. No two live connections share one. */
  consumer: string;
  connectedAt: number;
  /** Whether it has asked for a consumer or an exclusive queue, which must be cleared up after it. */
  mayHold: boolean;
}

export const DECLARING_RIGHTS = ["publish", "consume", "operate"] as const;

/** Publishers declare the queues that they send to, so a limit to some groups binds only a token that cannot publish. */
export function authorizeDeclare({ actor, topic }: Caller, queue?: string): void {
  authorize(actor, DECLARING_RIGHTS, topic, holds(actor, "publish") ? undefined : queue);
}

/**
 * For `connection.update-secret`. What the connection already does was allowed to the old token, so must be to the new.
 * A secret that is no token at all is passed over, as RabbitMQ does for a password. Returns whether the token was taken.
 */
export async function changeActor(authenticator: Authenticator, caller: Caller, token: string): Promise<boolean> {
  const old = caller.actor;
  const actor = await authenticator.authenticate({ token }).catch((error: unknown) => {
    if (!(error instanceof Problem) || error.code !== "unauthenticated") throw error;
  });
  if (!actor && !couldBeSecret("token", token)) return false;
  const coversGroups = actor && (old.groups?.every((group) => coversGroup(actor, group)) ?? !actor.groups);
  if (
    !actor ||
    !coversGroups ||
    !coversTopic(actor, caller.topic) ||
    !old.rights.every((right) => holds(actor, right))
  ) {
    throw new Refusal(
      "NOT_ALLOWED",
      "New secret was refused; it must be a token with at least the rights of the old one",
    );
  }
  caller.actor = actor;
  return true;
}

/** A consumer that is limited to some queues must not lead messages into others. */
export function authorizeRouting({ actor, topic }: Caller): void {
  if (actor.groups) authorize(actor, ["publish", "operate"], topic);
}
