import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import {
  deleteGuess,
  deleteGuessesAt,
  type Guesser,
  type GuessRow,
  insertGuess,
  readGuesses,
} from "../../db/access/guesses.ts";
import { findUser, type UserRow } from "../../db/access/users.ts";
import type { Ground } from "../ground/ground.ts";
import { matchesHash } from "./password-hash.ts";
import { digestOf } from "./secrets.ts";

export const GUESS_WINDOW_MS = 15 * MINUTE_MS;

/** The limit on a name alone is the widest, so that a stranger at one address cannot lock its owner out. */
const GUESS_LIMITS: { by: (keyof Guesser)[]; most: number }[] = [
  { by: ["nameDigest", "address"], most: 5 },
  { by: ["address"], most: 30 },
  { by: ["nameDigest"], most: 50 },
];

function refusal(earlier: GuessRow[], guesser: Guesser, now: number): Problem | undefined {
  const blockingTimes = GUESS_LIMITS.flatMap(
    ({ by, most }) =>
      earlier.filter((guess) => by.every((field) => guess[field] === guesser[field]))[most - 1]?.at ?? [],
  );
  if (blockingTimes.length === 0) return undefined;
  const waitMs = Math.max(...blockingTimes) + GUESS_WINDOW_MS - now;
  return new Problem("rate_limited", `Too many wrong passwords. Try again in ${Math.ceil(waitMs / MINUTE_MS)} min.`, {
    reason: "too_many_guesses",
    retryAfterSeconds: Math.ceil(waitMs / SECOND_MS),
  });
}

/** Counts the guess before it is checked, so that guesses made at once, on any nodes, cannot all slip under a limit. */
async function countGuess({ db, clock }: Ground, guesser: Guesser): Promise<void> {
  const now = clock.now();
  const before = refusal(await readGuesses(db, guesser, now - GUESS_WINDOW_MS), guesser, now);
  if (before) throw before;
  const id = await insertGuess(db, guesser, now);
  const others = (await readGuesses(db, guesser, now - GUESS_WINDOW_MS)).filter((guess) => guess.id !== id);
  const after = refusal(others, guesser, now);
  if (!after) return;
  await deleteGuess(db, id);
  throw after;
}

/** The user, if the password is right. Throws after too many wrong ones. */
export async function tryPassword(
  ground: Ground,
  name: string,
  password: string,
  address: string,
): Promise<UserRow | undefined> {
  const guesser = { nameDigest: digestOf(name), address };
  await countGuess(ground, guesser);
  const user = await findUser(ground.db, name);
  // A user of single sign-on has an empty hash, which no password matches.
  if (!(await matchesHash(password, user?.passwordHash || undefined))) {
    ground.log.warn({ user: user?.name, address }, "a wrong name or password was tried");
    return undefined;
  }
  await deleteGuessesAt(ground.db, guesser.nameDigest, address);
  return user;
}
