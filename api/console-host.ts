import type { Actor } from "../broker/access/actor.ts";
import { auditAfterwards } from "../broker/access/audit.ts";
import { signIn, signOut } from "../broker/access/sessions.ts";
import { type Answer, writeOnce } from "../broker/access/write-once.ts";
import type { Broker } from "../broker/broker.ts";
import { SignOn } from "../broker/sign-on/sign-on.ts";
import type { ConsoleHost, Outcome } from "../contract/console-host.ts";
import { Problem } from "../contract/problem.ts";
import { type RouteName, routes } from "../contract/routes/index.ts";
import { dispatch } from "./dispatch.ts";
import { Download } from "./handler.ts";
import { manualTrafficEntry } from "./manual-traffic.ts";
import { toProblem } from "./problems.ts";

async function runRoute(broker: Broker, actor: Actor, name: RouteName, input: unknown): Promise<unknown> {
  const { params, query, body } = (input ?? {}) as Record<string, unknown>;
  // A string is the body's source text, which keeps the digits of a message that JavaScript would round.
  const source = typeof body === "string" ? body : (JSON.stringify(body) ?? "");
  // A publish shares its transaction with others and is audited afterwards, so it needs a key of its own.
  const headers = { "idempotency-key": actor.write?.id };
  const result = await dispatch(name, { broker, actor, headers, source, onHangUp() {} }, params, query);
  const entry = manualTrafficEntry(name, params, result);
  if (entry) await auditAfterwards(broker, actor, entry);
  if (!(result instanceof Download)) return result;
  if (!Buffer.isBuffer(result.content)) result.content.destroy();
  throw new Problem("invalid_request", "This route answers with a file. Fetch it by GET.");
}

/** Anyone can post anything to a server action, so no argument is sure to be what its type says. */
async function callRoute(
  broker: Broker,
  session: string | undefined,
  name: RouteName,
  input: unknown,
  key: unknown,
): Promise<Answer> {
  const actor = await broker.authenticator.authenticate({ session });
  if (typeof name !== "string" || !Object.hasOwn(routes, name))
    throw new Problem("not_found", "There is no such route.");
  const run = (by: Actor): Promise<unknown> => runRoute(broker, by, name, input);
  if (key === undefined || routes[name].method === "GET") return { value: await run(actor) };
  return writeOnce(broker, actor, { key, request: JSON.stringify([name, input]) }, run);
}

function topicOf(input: unknown): string | undefined {
  const topic = (input as { params?: { topic?: unknown } } | undefined)?.params?.topic;
  return typeof topic === "string" ? topic : undefined;
}

export function createConsoleHost(broker: Broker): ConsoleHost {
  const settle = <Value>(work: Promise<{ value: Value }>, topic?: string): Promise<Outcome<Value>> =>
    work.then(
      (answer) => ({ ok: true, ...answer }),
      (error: unknown) => ({ ok: false, problem: toProblem(broker, error, topic).toDocument() }),
    );
  const signOn = new SignOn(broker);
  return {
    publicUrl: broker.options.publicUrl,
    singleSignOn: broker.options.oidc !== undefined,
    startSignOn: () => signOn.start(),
    finishSignOn: (query, attempt, clientAddress) => signOn.finish(query, attempt, clientAddress),
    signIn: (name, password, clientAddress) =>
      settle(signIn(broker, name, password, clientAddress).then((value) => ({ value }))),
    signOut: (session) => signOut(broker, session).catch((error: unknown) => Promise.reject(toProblem(broker, error))),
    call: (session, name, input, key) =>
      settle(callRoute(broker, session, name, input, key) as Promise<never>, topicOf(input)),
  };
}
