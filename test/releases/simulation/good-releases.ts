import { during, type Kind, restart, rolling, type Script, together } from "./scenario.ts";

const BUG = { title: "KeyError: 'sku'", share: 0.33, sticky: true };
const STARTING = "Error: connect ECONNREFUSED";

export const GOOD_RELEASES: Kind[] = [
  { name: "nothing changes", play: () => () => {} },
  { name: "a restart takes a few seconds", play: (_, d) => restart(d.whole(0, 20), d.whole(2, 15)) },
  { name: "a restart takes up to a minute", play: (_, d) => restart(d.whole(-10, 30), d.whole(35, 60)) },
  {
    name: "a restart is followed by a cold start",
    play(_, d, gap = d.whole(0, 45), warm = d.whole(10, 60), times = d.between(2, 8)) {
      return together(restart(0, gap), (t, m) => {
        if (during(t, gap, warm)) m.slower *= 1 + times * (1 - (t - gap) / warm);
      });
    },
  },
  {
    name: "publisher and consumer restart together",
    play: (_, d, gap = d.whole(10, 60)) =>
      together(restart(2, gap), (t, m) =>
        Object.assign(m, { traffic: during(t, 2, gap) ? 0 : m.traffic, aborts: t === 1 }),
      ),
  },
  {
    name: "instances are replaced one by one",
    play: (s, d, down = d.whole(3, 25)) => rolling(s, down + d.whole(2, 20), down),
  },
  {
    name: "the old consumer is killed with its leases",
    play: (_, d, gap = d.whole(1, 30)) =>
      together(restart(3, gap), (t, m) => {
        m.killed = t === 3 ? 0 : null;
      }),
  },
  {
    name: "a rolling deploy kills each old instance",
    play: (s, d) =>
      rolling(s, d.whole(8, 30), 4, (since, m, instance) => {
        if (since === 0) m.killed = instance;
      }),
  },
  {
    name: "each old instance fails what it holds as it stops",
    play: (s, d) =>
      rolling(s, d.whole(8, 30), 4, (since, m) => {
        if (since === 0) m.aborts = true;
      }),
  },
  {
    name: "everything fails for some seconds, until a sidecar is up",
    play(_, d, gap = d.whole(0, 20), length = d.whole(2, 15)) {
      return together(
        restart(0, gap),
        (t, m) => during(t, gap, length) && m.faults.push({ title: STARTING, share: 1 }),
      );
    },
  },
  {
    name: "each new instance fails its first second or two",
    play(s, d, length = d.whole(1, 2)) {
      s.instances = Math.min(s.instances, 4);
      return rolling(
        s,
        d.whole(10, 30),
        3,
        (since, m) => during(since, 3, length) && m.faults.push({ title: STARTING, share: 1 / s.instances }),
      );
    },
  },
  {
    name: "the group is paused for a migration",
    play:
      (_, d, length = d.whole(60, 300)) =>
      (t, m) => {
        m.paused = during(t, -5, length);
      },
  },
  {
    name: "the service always fails a lot",
    play(s, d) {
      s.noise = d.between(0.1, 0.4);
      return restart(0, d.whole(0, 10));
    },
  },
  {
    name: "some kinds of message have always failed, until their retries run out",
    play:
      (_, d, share = d.between(0.03, 0.4)) =>
      (_t, m) =>
        m.faults.push({ ...BUG, share }),
  },
  {
    name: "a dependency fails in bursts all day",
    play(s, d, share = d.between(0.3, 1), longest = d.whole(5, 30)) {
      s.age = 1800;
      let [start, length] = [-1800, 0];
      return (t, m) => {
        if (t > start + length) [start, length] = [t + d.whole(60, 400), d.whole(3, longest)];
        if (during(t, start, length)) m.faults[0]!.share = share;
      };
    },
  },
  {
    name: "the database fails over, long after the release",
    play:
      (_, d, start = d.whole(200, 1500), length = d.whole(5, 35)) =>
      (t, m) =>
        during(t, start, length) && m.faults.push({ title: STARTING, share: 1 }),
  },
  {
    name: "an outage began before the release",
    play(s, d, start = -d.whole(30, 300), end = d.whole(30, 600), share = d.between(0.2, 0.8)) {
      s.age = Math.max(s.age, 900);
      return (t, m) => {
        if (t >= start && t < end) m.faults[0]!.share = share;
      };
    },
  },
  {
    name: "it was falling behind already",
    play(s, d) {
      s.load = d.between(1.1, 2);
      return restart(0, d.whole(0, 10));
    },
  },
  {
    name: "it is working off an old backlog",
    play:
      (s, d, at = -d.whole(10, 25), size = d.between(100, 600)) =>
      (t, m) => {
        m.batch = t === at ? size * s.rate : 0;
      },
  },
  {
    name: "the group never had a consumer",
    play: () => (_, m) => {
      m.present = 0;
    },
  },
  {
    name: "a campaign multiplies the traffic for a while",
    play:
      (_, d, start = d.whole(0, 900), length = d.whole(30, 400), times = d.between(2, 6)) =>
      (t, m) => {
        if (during(t, start, length)) m.traffic *= times;
      },
  },
  {
    name: "an import arrives all at once",
    play:
      (s, d, at = d.whole(0, 900), size = d.between(30, 300)) =>
      (t, m) => {
        m.batch = t === at ? size * s.rate : 0;
      },
  },
  {
    name: "the evening halves the traffic",
    play:
      (_, d, length = d.whole(30, 1200), left = d.between(0.35, 0.7)) =>
      (t, m) => {
        m.traffic *= 1 - (1 - left) * Math.min(Math.max(t / length, 0), 1);
      },
  },
  {
    name: "messages come in a batch every few minutes",
    play(s, d, every = d.whole(60, 600), phase = d.whole(0, 600)) {
      s.age = 1800;
      return (t, m) =>
        Object.assign(m, { traffic: 0, batch: (t + phase) % every === 0 ? every * s.rate * d.between(0.5, 1.5) : 0 });
    },
  },
  {
    name: "the consumer is a cron job",
    play(s, d, every = d.oneOf(60, 120, 300, 600), phase = d.whole(0, 600)) {
      s.age = 1800;
      return (t, m) => Object.assign(m, { present: Number((t + 1800 + phase) % every < 10), capacity: every / 8 });
    },
  },
  {
    name: "a few poison messages die",
    play:
      (_, d, at = d.whole(0, 600)) =>
      (t, m) =>
        t === at &&
        m.faults.push({ title: "SyntaxError: not JSON", share: Math.min(3 / (_.rate + 1), 1), sticky: true }),
  },
  {
    name: "old dead letters are redriven, and die again",
    play:
      (s, d, start = d.whole(5, 300)) =>
      (t, m) => {
        m.redriven = during(t, start, 60) ? Math.ceil(s.rate / 5) : 0;
      },
  },
  {
    name: "the handler does a little more work",
    play(s, d, times = d.between(1.1, 1.8)) {
      s.load = Math.min(s.load, 0.4);
      return (t, m) => {
        if (t >= 0) m.slower *= times;
      };
    },
  },
  {
    name: "an old error gets new words",
    play(s, d) {
      s.noise = d.between(0.02, 0.1);
      return (t, m) => {
        if (t >= 0) m.faults[0]!.title = "TimeoutError: the payment gateway gave no answer in time, will retry";
      };
    },
  },
  {
    name: "it fixes a bad release",
    play(s, d, length = d.whole(40, 600)) {
      [s.age, s.earlierMarkers] = [1800, [-length]];
      const oldCode: Script = (t, m) =>
        t >= -length && m.upgraded < 1 && m.faults.push({ ...BUG, share: BUG.share * (1 - m.upgraded) });
      return together(rolling(s, d.whole(5, 15), 3), oldCode);
    },
  },
  {
    name: "it rolls back a release whose consumer never started",
    play(s, d, length = d.whole(90, 400)) {
      [s.age, s.earlierMarkers] = [1800, [-length]];
      return restart(-length, length + d.whole(5, 40));
    },
  },
  {
    name: "it rolls back a publisher's flood",
    play(s, d, length = d.whole(100, 300)) {
      [s.age, s.load, s.earlierMarkers] = [1800, 0.04, [-length]];
      return (t, m) => {
        if (during(t, -length, length + 5)) m.traffic *= 20;
      };
    },
  },
];
