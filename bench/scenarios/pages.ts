import { fingerprint } from "../../broker/causes/fingerprint.ts";
import { DAY_MS, MINUTE_MS } from "../../contract/limits.ts";
import type { Bench } from "../bench.ts";
import { quantile } from "../loops.ts";
import { ERRORS, groupName, keyOf, topicName } from "../seed.ts";
import { OVERVIEW_READS } from "../systems/console-page.ts";
import { type Api, groupPath } from "../systems/http.ts";

const VISITS_PER_ROUND = 8;

/** The reads behind each page of the console, which sends them together. `id` is a stored message's. */
function pagesOf(id: number, releaseId: string): Record<string, string[]> {
  const [topic, group] = [topicName(0), groupName(id % 20)];
  const path = groupPath(topic, group);
  const inGroup = `topic=${topic}&group=${group}`;
  const cause = fingerprint(ERRORS[0] ?? "");
  return {
    Overview: OVERVIEW_READS,
    Topic: [`/overview?topic=${topic}`, `/topics/${topic}`, `/topics/${topic}/series`],
    Group: [
      `/overview?${inGroup}`,
      path,
      `${path}/series`,
      `${path}/consumers`,
      `${path}/blocked-keys`,
      `/errors?${inGroup}`,
    ],
    "Topic, 30 days": [`/topics/${topic}/series?lastMs=${30 * DAY_MS}`],
    "Messages, all": ["/deliveries"],
    "Messages of a topic, yesterday": [`/deliveries?topic=${topic}&to=${Date.now() - DAY_MS}`],
    "Messages, dead": ["/deliveries?state=dead"],
    "Messages, one error": [`/deliveries?error=${cause}`],
    "Dead letters": ["/errors?dead=true", "/dead-letter-queues?limit=20"],
    Message: [`/messages/${id}`],
    "Search by id": [`/search?q=${id}`],
    "Search by key": [`/search?q=${keyOf(id)}`],
    "Look-up by key": [`/messages?key=${keyOf(id)}`],
    Operations: ["/operations"],
    Releases: ["/releases"],
    Release: [`/releases/${releaseId}`],
    Health: ["/health"],
  };
}

/** Visits every page again and again, each time about another of the `stored` messages, and reports each one's p95. */
export async function timePages(
  bench: Bench,
  scenario: string,
  api: Api,
  stored: number,
  atMost: number,
): Promise<void> {
  const release = await api.call<{ id: string }>("POST", "/releases", { name: "1.8", at: Date.now() - 25 * MINUTE_MS });
  const timings = new Map<string, number[]>();
  for (let visit = 0; visit <= VISITS_PER_ROUND * bench.settings.rounds; visit++) {
    for (const [page, paths] of Object.entries(pagesOf(1 + Math.floor(Math.random() * stored), release.id))) {
      const startedAt = performance.now();
      await Promise.all(paths.map((path) => api.call("GET", path)));
      // The first visit warms the broker up.
      timings.set(page, visit === 0 ? [] : [...(timings.get(page) ?? []), performance.now() - startedAt]);
    }
  }
  for (const [page, values] of timings)
    bench.report.add(scenario, `${page}, p95`, quantile(values, 0.95), "ms", { atMost });
  await api.call("DELETE", `/releases/${release.id}`);
}
