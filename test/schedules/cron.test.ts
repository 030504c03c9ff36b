import { expect, test } from "vitest";
import { dueTicks, Ticks } from "../../contract/cron.ts";

const DAY = 86_400_000;

function ticksIn(cron: string, timeZone: string, from: number, to: number) {
  const ticks = new Ticks({ cron, timeZone });
  const found: number[] = [];
  for (let at = ticks.after(from)!; at < to; at = ticks.after(at)!) found.push(at);
  return found;
}

test.each([
  ["America/New_York", "30 2 * * *", "2027-03-14", "03:00"],
  ["America/New_York", "30 1 * * *", "2027-11-07", "01:30"],
  ["Europe/London", "0 1 * * *", "2027-03-28", "02:00"],
  ["Europe/London", "0 30 1 * * *", "2027-10-31", "01:30"],
  ["Australia/Lord_Howe", "15 2 * * *", "2027-10-03", "02:30"],
  ["Australia/Lord_Howe", "45 1 * * *", "2027-04-04", "01:45"],
  ["America/Santiago", "0 0 * * *", "2027-09-05", "01:00"],
  ["America/Santiago", "30 23 * * *", "2027-04-03", "23:30"],
])("in %s, %s fires once on %s, at %s, wherever the search starts", (timeZone, cron, day, time) => {
  const local = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  const all = ticksIn(cron, timeZone, Date.parse(day) - 2 * DAY, Date.parse(day) + 3 * DAY);
  const ofDay = all.filter((at) => local.format(at).startsWith(day));
  expect(ofDay.map((at) => local.format(at))).toEqual([`${day} ${time}`]);

  const ticks = new Ticks({ cron, timeZone });
  for (let from = ofDay[0]! - 7_200_000; from < ofDay[0]! + 7_200_000; from += 1_000_001) {
    expect(ticks.after(from)).toBe(all.find((at) => at > from));
  }
});

test("an hourly one goes by elapsed time, so the long day has 25 ticks and the short one 23", () => {
  const count = (from: string, to: string) =>
    ticksIn("30 * * * *", "America/New_York", Date.parse(from), Date.parse(to)).length;
  expect(count("2027-11-07T00:00-04:00", "2027-11-08T00:00-05:00")).toBe(25);
  expect(count("2027-03-14T00:00-05:00", "2027-03-15T00:00-04:00")).toBe(23);
});

test("the last missed tick is found behind a year of seconds, and a tick at the end of the downtime is not missed", () => {
  const now = Date.parse("2028-01-01T00:00:00Z");
  const schedule = { cron: "* * * * * *", timeZone: "Asia/Shanghai", nextAt: now - 365 * DAY };
  const due = (catchUp: "last" | "none" | "all") =>
    dueTicks({ ...schedule, catchUp }, { now, missedBefore: now, most: 3 });
  expect(due("last")).toEqual({ due: [now - 1000, now], nextAt: now + 1000 });
  expect(due("none")).toEqual({ due: [now], nextAt: now + 1000 });
  expect(due("all").due).toEqual([0, 1000, 2000].map((ms) => schedule.nextAt + ms));
});
