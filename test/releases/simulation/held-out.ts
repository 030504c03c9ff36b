import { breaks, during, type Kind, restart, rolling, together } from "./scenario.ts";

// These show how the rules do on kinds that they were not written for, so never tune a rule on them.

export const HELD_OUT_BAD: Kind[] = [
  {
    name: "a schema change fails one tenant's messages, which come in clumps",
    play: (s, d, share = d.between(0.3, 0.9)) =>
      breaks(s, d, (m) => m.faults.push({ title: "Unknown column", share: d.chance(0.35) ? share : 0, sticky: true })),
  },
  {
    name: "every failure has a text of its own",
    play: (s, d, share = d.between(0.12, 0.5)) =>
      breaks(s, d, (m, since) => m.faults.push({ title: `No customer called name${since}`, share })),
  },
  {
    name: "a partner rate-limits it for part of every minute",
    play: (s, d, length = d.whole(20, 40)) =>
      breaks(s, d, (m, since) => since % 60 >= 60 - length && m.faults.push({ title: "HTTP 429", share: 0.9 })),
  },
  {
    name: "a cache is bypassed, so it is slower and times out more",
    play(s, d, times = d.between(3, 6)) {
      return breaks(s, d, (m) => {
        m.slower *= times;
        m.faults[0]!.share += 0.1;
      });
    },
  },
  {
    name: "the consumer works for some seconds, and then deadlocks",
    play(s, d) {
      s.onset = d.whole(15, 200);
      return (t, m) => Object.assign(m, { killed: t === s.onset ? 0 : null, present: Number(t < s.onset) });
    },
  },
  {
    name: "an order key blocks a large tenant",
    play: (s, d, share = d.between(0.25, 0.6)) =>
      breaks(s, d, (m) => {
        m.blocked = share;
      }),
  },
  {
    name: "a rolling deploy replaces each instance with one that never pulls",
    play(s, d, every = d.whole(5, 15)) {
      s.onset = (s.instances - 1) * every;
      return together(rolling(s, every, 0), (_, m) => {
        m.present = 1 - m.upgraded;
      });
    },
  },
  {
    name: "a long restart ends in a consumer that rejects much",
    play(s, d, share = d.between(0.1, 0.6)) {
      s.onset = d.whole(30, 60);
      return together(
        restart(0, s.onset),
        (t, m) => t >= s.onset && m.faults.push({ title: "Bad signature", share, fatal: true }),
      );
    },
  },
];

export const HELD_OUT_GOOD: Kind[] = [
  {
    name: "the deploy is run twice",
    play:
      (_, d, gap = d.whole(10, 40), again = d.whole(60, 200)) =>
      (t, m) => {
        if (during(t, 0, gap) || during(t, again, gap)) m.present = 0;
      },
  },
  {
    name: "old and new instances overlap, and the new ones are faster",
    play:
      (_, d, overlap = d.whole(20, 120)) =>
      (t, m) =>
        t >= 0 && Object.assign(m, { capacity: t < overlap ? 2 : 1, slower: 0.4, upgraded: t < overlap ? 0.5 : 1 }),
  },
  {
    name: "the publisher restarts, and then sends what it had kept",
    play:
      (s, d, gap = d.whole(15, 60)) =>
      (t, m) =>
        Object.assign(m, { traffic: during(t, 0, gap) ? 0 : m.traffic, batch: t === gap ? gap * s.rate : 0 }),
  },
  {
    name: "a spot instance is taken away now and then, all day",
    play(s, d) {
      [s.age, s.instances] = [1800, 4];
      return (_, m) => {
        m.killed = d.chance(1 / 400) ? d.whole(0, 3) : null;
      };
    },
  },
  {
    name: "a backup slows the database for most of a minute",
    play:
      (_, d, start = d.whole(0, 1200), length = d.whole(20, 55), times = d.between(2, 8)) =>
      (t, m) => {
        if (during(t, start, length)) m.slower *= times;
      },
  },
  {
    name: "consumers scale to zero between waves of work",
    play(s, d, every = d.whole(200, 500), wakes = d.whole(15, 45)) {
      s.age = 1800;
      return (t, m) => {
        const phase = (t + 1800) % every;
        Object.assign(m, { traffic: phase < 90 ? m.traffic : 0, present: Number(phase >= wakes && phase < 180) });
      };
    },
  },
  {
    name: "traffic jumps about from second to second",
    play: (_, d) =>
      together(restart(0, d.whole(0, 20)), (_t, m) => {
        m.traffic *= Math.exp(d.normal() - 0.5);
      }),
  },
  {
    name: "the release removes the usual errors",
    play(s, d) {
      s.noise = d.between(0.05, 0.3);
      return together(restart(0, d.whole(0, 30)), (t, m) => {
        if (t >= 0) m.faults = [];
      });
    },
  },
];
