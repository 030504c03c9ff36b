import { breaks, during, type Kind, restart, rolling, together } from "./scenario.ts";

const BUG = "TypeError: Cannot read properties of undefined (reading 'zip')";

export const BAD_RELEASES: Kind[] = [
  {
    name: "a bug fails some kinds of message, on every retry",
    play: (s, d, share = d.scale(0.05, 0.6)) => breaks(s, d, (m) => m.faults.push({ title: BUG, share, sticky: true })),
  },
  {
    name: "a missing secret fails everything",
    play: (s, d) => breaks(s, d, (m) => m.faults.push({ title: "Error: Request failed: 401", share: 1 })),
  },
  {
    name: "a race fails attempts at random, and retries mostly work",
    play: (s, d, share = d.scale(0.06, 0.3)) => breaks(s, d, (m) => m.faults.push({ title: "Deadlock found", share })),
  },
  {
    name: "stricter validation rejects good messages",
    play: (s, d, share = d.scale(0.05, 0.5)) =>
      breaks(s, d, (m) => m.faults.push({ title: "Unknown currency", share, fatal: true })),
  },
  {
    name: "a rare bug in a service with a long clean record",
    play(s, d, share = d.scale(0.01, 0.03)) {
      s.age = 1800;
      return breaks(s, d, (m) => m.faults.push({ title: BUG, share, sticky: true }));
    },
  },
  {
    name: "a shorter timeout makes an old error common",
    play(s, d, more = d.between(0.12, 0.4)) {
      s.noise = d.oneOf(0.005, 0.02, 0.05);
      return breaks(s, d, (m) => {
        m.faults[0]!.share += more;
      });
    },
  },
  {
    name: "a new error hides among many old ones",
    play(s, d, share = d.between(0.04, 0.08)) {
      s.noise = 0.25;
      s.age = Math.max(s.age, 120);
      return breaks(s, d, (m) => m.faults.push({ title: BUG, share, sticky: true }));
    },
  },
  {
    name: "one error is fixed, and another of the same size comes",
    play(s, d) {
      s.noise = 0.12;
      return breaks(s, d, (m) => {
        m.faults[0] = { title: BUG, share: m.faults[0]!.share };
      });
    },
  },
  {
    name: "retries are turned off, so passing errors kill",
    play(s, d) {
      [s.noise, s.age] = [d.between(0.04, 0.15), Math.max(s.age, 120)];
      return breaks(s, d, (m) => {
        m.maxRetries = 0;
      });
    },
  },
  {
    name: "a bad canary takes a small share of the traffic",
    play(s, d, share = d.between(0.4, 1)) {
      return (t, m) => {
        m.upgraded = t >= s.onset ? 0.125 : 0;
        m.faults.push({ title: BUG, share: m.upgraded * share });
      };
    },
  },
  {
    name: "a bug spreads with a rolling deploy",
    play(s, d, share = d.between(0.15, 0.6)) {
      s.onset = 5;
      return together(rolling(s, d.whole(10, 40), 5), (_, m) =>
        m.faults.push({ title: BUG, share: share * m.upgraded, sticky: true }),
      );
    },
  },
  {
    name: "the pipeline deploys the bug minutes after the marker",
    play(s, d, share = d.between(0.1, 0.5)) {
      s.onset = d.whole(150, 600);
      return (t, m) => t >= s.onset && m.faults.push({ title: BUG, share, sticky: true });
    },
  },
  {
    name: "leaked connections run out after a while",
    play(s, d) {
      s.onset = d.whole(120, 1200);
      return (t, m) =>
        t >= s.onset && m.faults.push({ title: "Pool exhausted", share: Math.min(0.05 + (t - s.onset) / 200, 1) });
    },
  },
  {
    name: "the new consumer never starts",
    play(s, d) {
      s.onset = d.whole(-10, 20);
      return restart(s.onset, 1e6);
    },
  },
  {
    name: "the old consumer is killed, and the new one subscribes to the wrong group",
    play(s, d) {
      s.onset = d.whole(0, 10);
      return together(restart(s.onset, 1e6), (t, m) => {
        m.killed = t === s.onset ? 0 : null;
      });
    },
  },
  {
    name: "the consumer is gone, and messages expire",
    play(s, d, ttl = d.whole(3, 40)) {
      return together(restart(s.onset, 1e6), (_, m) => {
        m.ttl = ttl;
      });
    },
  },
  {
    name: "a TTL in the wrong unit expires everything",
    play: (s, d) =>
      breaks(s, d, (m) => {
        m.ttl = 0;
      }),
  },
  {
    name: "a slower consumer lets a bounded group overflow",
    play(s, d, pace = d.between(0.2, 0.7)) {
      const limit = Math.ceil(s.rate * d.between(20, 40));
      return together(
        breaks(s, d, (m) => {
          m.slower = 1 / (s.load * pace);
        }),
        (_, m) => {
          m.maxLength = limit;
        },
      );
    },
  },
  {
    name: "a query in a loop makes it fall behind",
    play: (s, d, pace = d.between(0.1, 0.7)) =>
      breaks(s, d, (m) => {
        m.slower = 1 / (s.load * pace);
      }),
  },
  {
    name: "too few workers are configured",
    play: (s, d, pace = d.between(0.2, 0.8)) =>
      breaks(s, d, (m) => {
        m.capacity = s.load * pace;
      }),
  },
  {
    name: "a lost index makes it much slower, though it keeps up",
    play(s, d, times = d.between(5, 30)) {
      s.handlerMs = Math.max(s.handlerMs, 20);
      return breaks(s, d, (m) => Object.assign(m, { slower: times, capacity: times }));
    },
  },
  {
    name: "some attempts wait seconds for a lock",
    play(s, d, tail = d.between(0.08, 0.3)) {
      s.batchSize = 1;
      const tailMs = Math.max(d.between(2000, 5000), 25 * s.handlerMs);
      return breaks(s, d, (m) => Object.assign(m, { tail, tailMs }));
    },
  },
  {
    name: "the consumer crawls, with long silences between its answers",
    play: (s, d, every = d.whole(9, 25)) =>
      breaks(s, d, (m, since) => Object.assign(m, { present: Number(since % every === 0), capacity: s.load })),
  },
  {
    name: "the handler never answers",
    play: (s, d) =>
      breaks(s, d, (m) => {
        m.hangs = 1;
      }),
  },
  {
    name: "the handler hangs on some messages",
    play: (s, d, share = d.scale(0.03, 0.3)) =>
      breaks(s, d, (m) => {
        m.hangs = share;
      }),
  },
  {
    name: "it runs out of memory and restarts, again and again",
    play(s, d, up = d.whole(5, 20), down = d.whole(4, 12)) {
      return breaks(s, d, (m, since) => {
        m.killed = since % (up + down) === up ? 0 : null;
        if (since % (up + down) >= up) m.present = 0;
      });
    },
  },
  {
    name: "long polling is replaced by a sleep",
    play: (s, d, every = d.whole(10, 25)) =>
      breaks(s, d, (m, since) => Object.assign(m, { present: Number(since % every === 0), capacity: 2 * every })),
  },
  {
    name: "a feature check hands every message back",
    play: (s, d) =>
      breaks(s, d, (m) => {
        m.handsBack = true;
      }),
  },
  {
    name: "the publisher stops publishing",
    play: (s, d) =>
      breaks(s, d, (m) => {
        m.traffic = 0;
      }),
  },
  {
    name: "a renamed routing key leaves the group a trickle",
    play: (s, d, left = d.between(0.02, 0.12)) =>
      breaks(s, d, (m) => {
        m.traffic *= left;
      }),
  },
  {
    name: "the publisher repeats itself in a loop",
    play: (s, d, times = d.between(15, 50)) =>
      breaks(s, d, (m) => {
        m.traffic *= times;
      }),
  },
  {
    name: "the fix for a bad release brings another bug",
    play(s, d, length = d.whole(40, 400)) {
      [s.age, s.earlierMarkers] = [1800, [-length]];
      return together(
        (t, m) => during(t, -length, length) && m.faults.push({ title: "KeyError: 'sku'", share: 0.33, sticky: true }),
        breaks(s, d, (m) => m.faults.push({ title: BUG, share: 0.15, sticky: true })),
      );
    },
  },
  {
    name: "a bug follows an outage that ended before the release",
    play(s, d, share = d.between(0.1, 0.3)) {
      s.age = 1800;
      return together(
        (t, m) => {
          if (during(t, -900, 400)) m.faults[0]!.share = 0.9;
        },
        breaks(s, d, (m) => m.faults.push({ title: BUG, share })),
      );
    },
  },
];
