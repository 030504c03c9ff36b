import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../contract/problem.ts";
import { type ConsoleWriteRow, readWrite, saveWriteAnswer } from "../../db/access/console-writes.ts";
import type { Ground } from "../ground/ground.ts";
import type { Actor } from "./actor.ts";
import { decrypt, encrypt } from "./cipher.ts";
import { digestOf } from "./secrets.ts";

const PURPOSE = "console answers";
/** The key also encrypts the stored answer, so it must be too long to guess. */
const MIN_KEY_LENGTH = 22;
/** How long a repeat waits for the attempt that took effect to save its answer. */
const ANSWER_WAITS_MS = [20, 50, 100, 200, 400, 800, 1600];

export interface ConsoleWrite {
  /** Made by the browser, and never stored. */
  key: unknown;
  /** Equal for equal requests. */
  request: string;
}

export interface Answer {
  value: unknown;
  repeated?: true;
}

async function earlierAnswer({ db }: Ground, row: ConsoleWriteRow, key: string): Promise<Answer> {
  let { answer } = row;
  for (const waitMs of ANSWER_WAITS_MS) {
    if (answer !== null) break;
    await sleep(waitMs);
    answer = (await readWrite(db, row.id))?.answer ?? null;
  }
  const text = answer === null ? undefined : decrypt(key, PURPOSE, answer);
  if (text !== undefined) return { value: JSON.parse(text), repeated: true };
  throw new Problem("conflict", "This has been done, but its answer was lost.", { reason: "answer_lost" });
}

/**
 * Runs a write from the console unless it has taken effect before, on any node, and then gives the first answer again.
 * `run` gets an actor that names the write, so `audit` records it in the transaction that makes the change. Of two
 * attempts, only one can commit that record. A refusal records nothing.
 */
export async function writeOnce(
  ground: Ground,
  actor: Actor,
  { key, request }: ConsoleWrite,
  run: (actor: Actor) => Promise<unknown>,
): Promise<Answer> {
  if (typeof key !== "string" || key.length < MIN_KEY_LENGTH) {
    throw new Problem("invalid_request", `The key of a write must have at least ${MIN_KEY_LENGTH} characters.`);
  }
  const { db, clock, log } = ground;
  const write = { id: digestOf(JSON.stringify([actor.name, key, request])), attempt: randomUUID() };
  const earlier = await readWrite(db, write.id);
  if (earlier) return earlierAnswer(ground, earlier, key);
  let value: unknown;
  try {
    value = await run({ ...actor, write });
  } catch (error) {
    const other = await readWrite(db, write.id).catch(() => undefined);
    if (!other || other.attempt === write.attempt) throw error;
    return earlierAnswer(ground, other, key);
  }
  // An answer may hold a new token's secret, or parts of messages.
  const answer = encrypt(key, PURPOSE, JSON.stringify(value));
  await saveWriteAnswer(db, { ...write, answer, at: clock.now() }).catch((err: unknown) =>
    log.warn({ err }, "could not keep the answer to a write from the console"),
  );
  return { value };
}
