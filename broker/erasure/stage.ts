import type { ErasureRow } from "../../db/erasure/erasures.ts";
import type { Sought } from "../../db/erasure/traces.ts";
import type { Cursor, ErasureWork } from "../../db/schema/erasure.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { Mentions } from "./mentions.ts";

/** One transaction of an erasure. What it changes in `work` and `erased` is saved with it. */
export interface Step {
  t: Transition;
  work: ErasureWork;
  erased: ErasureRow["erased"];
  mentions: Mentions;
  sought: Sought;
}

/** Something else must happen first. */
export const WAIT = Symbol("wait");

/** Takes one bounded step. Returns where to go on, or null when the stage is over. */
export type Stage = (step: Step, cursor: Cursor) => Promise<Cursor | null | typeof WAIT>;
