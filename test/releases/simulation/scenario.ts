import type { Draws } from "./random.ts";

export interface Fault {
  title: string;
  share: number;
  /** The same message fails again, for as long as the fault is there. */
  sticky?: boolean;
  /** The consumer answers `dead`. */
  fatal?: boolean;
}

/** How a service behaves in one second. A kind of release changes this. */
export interface Moment {
  /** Multiplies the usual traffic. */
  traffic: number;
  /** Further messages, all at once. */
  batch: number;
  /** The share of instances that pull; 0 if none does. */
  present: number;
  /** Multiplies the capacity, apart from what `slower` does to it. */
  capacity: number;
  slower: number;
  /** This share of attempts takes `tailMs` longer. */
  tail: number;
  tailMs: number;
  faults: Fault[];
  /** This share of attempts is never answered. */
  hangs: number;
  /** This instance dies now, with all that it holds. */
  killed: number | null;
  /** An instance fails all that it holds, as it shuts down. */
  aborts: boolean;
  handsBack: boolean;
  /** This share of new messages waits behind an order key that never moves. */
  blocked: number;
  /** The share of instances that run the new version. */
  upgraded: number;
  paused: boolean;
  ttl: number;
  maxLength: number;
  maxRetries: number;
  /** Old dead letters that are sent again, and die again. */
  redriven: number;
}

/** What stays the same through one run. Times are seconds from the release's marker. */
export interface Service {
  rate: number;
  /** How long the group has existed at the marker. */
  age: number;
  /** The share of its capacity that the usual traffic takes. */
  load: number;
  instances: number;
  handlerMs: number;
  /** Consumers pull up to this many, and answer them together. */
  batchSize: number;
  lease: number;
  named: boolean;
  versioned: boolean;
  /** The usual share of attempts that fail. */
  noise: number;
  /** When the bad code first runs, or the old consumers last pull. */
  onset: number;
  earlierMarkers: number[];
}

export type Script = (t: number, moment: Moment) => void;

export interface Kind {
  name: string;
  /** Adjusts the service, and says what happens in each second. */
  play(service: Service, draws: Draws): Script;
}

export function drawService(rate: number, draws: Draws): Service {
  return {
    rate,
    age: draws.oneOf(30, 120, 900, 1800, 1800),
    load: draws.scale(0.05, 0.8),
    instances: draws.oneOf(1, 2, 3, 4, 8),
    handlerMs: draws.scale(8, 400),
    batchSize: draws.oneOf(1, 1, 1, 20),
    lease: draws.oneOf(5, 30, 30),
    named: draws.chance(0.6),
    versioned: draws.chance(0.5),
    noise: draws.oneOf(0, 0.001, 0.005, 0.02, 0.05),
    onset: 0,
    earlierMarkers: [],
  };
}

/** Any day: traffic and the usual errors drift up and down. */
export function ordinaryDay({ noise }: Service, draws: Draws): (t: number) => Moment {
  const wave = (size: number) => {
    const [period, phase] = [draws.between(200, 3000), draws.between(0, 7)];
    return (t: number) => 1 + size * Math.sin(phase + (2 * Math.PI * t) / period);
  };
  const [traffic, errors, speed] = [wave(draws.between(0, 0.2)), wave(0.25), wave(0.1)];
  return (t) => ({
    traffic: traffic(t),
    batch: 0,
    present: 1,
    capacity: 1,
    slower: speed(t),
    tail: 0,
    tailMs: 0,
    faults: [
      { title: "TimeoutError: the gateway gave no answer in time", share: 0.8 * noise * errors(t) },
      { title: "ValidationError: phone is not a number", share: 0.2 * noise, fatal: true },
    ],
    hangs: 0,
    killed: null,
    aborts: false,
    handsBack: false,
    blocked: 0,
    upgraded: t >= 0 ? 1 : 0,
    paused: false,
    ttl: Number.POSITIVE_INFINITY,
    maxLength: Number.POSITIVE_INFINITY,
    maxRetries: 3,
    redriven: 0,
  });
}

export const during = (t: number, from: number, length: number) => t >= from && t < from + length;

export const together =
  (...scripts: Script[]): Script =>
  (t, moment) => {
    for (const script of scripts) script(t, moment);
  };

/** All instances stop, and the new ones start `gap` later. */
export function restart(start: number, gap: number): Script {
  return (t, moment) => {
    if (during(t, start, gap)) moment.present = 0;
    moment.upgraded = t >= start + gap ? 1 : 0;
  };
}

/** Instances are replaced one after the other. `each` hears of an instance at the seconds since it was stopped. */
export function rolling(
  { instances }: Service,
  every: number,
  down: number,
  each?: (since: number, moment: Moment, instance: number) => void,
): Script {
  return (t, moment) => {
    moment.upgraded = Math.min(Math.max(Math.floor((t - down) / every) + 1, 0) / instances, 1);
    for (let instance = 0; instance < instances; instance++) {
      if (during(t, instance * every, down)) moment.present = Math.max(moment.present - 1 / instances, 0);
      if (t >= instance * every) each?.(t - instance * every, moment, instance);
    }
  };
}

/** A bad release: an ordinary restart, and from then on `harm`, which hears the seconds since the new code began. */
export function breaks(service: Service, draws: Draws, harm: (moment: Moment, since: number) => void): Script {
  const [start, gap] = [draws.whole(0, 10), draws.oneOf(0, 0, draws.whole(2, 15))];
  service.onset = start + gap;
  return together(restart(start, gap), (t, moment) => {
    if (t >= service.onset) harm(moment, t - service.onset);
  });
}
