import { expect, test } from "vitest";
import { cronInWords } from "../../components/schedules/cron-words.ts";

test.each([
  ["*/15 * * * *", "Every 15 minutes"],
  ["*/45 * * * *", "At 0 and 45 minutes past the hour"],
  ["0 */7 * * *", "At 00:00, 07:00, 14:00 and 21:00, every day"],
  ["*/40 * * * * *", "At 0 and 40 seconds past the minute"],
])("%s reads %s", (cron, words) => {
  expect(cronInWords(cron, "en")).toBe(words);
});
