import { setTimeout as sleep } from "node:timers/promises";
import { type Api, expect, expectAccessible, test } from "./support/fixtures.ts";

interface Service {
  away?: boolean;
  silent?: boolean;
  handlerMs?: number;
  version?: string;
  /** The error for a message, or nothing if it succeeds. */
  fail?(data: any): string | false;
}

/** Publishes 10 messages a second to a topic and consumes them, as `service` says at each moment. */
function run(api: Api, topic: string, service: Service, signal: AbortSignal) {
  const publish = async () => {
    for (let n = 0; !signal.aborted; n += 2) {
      const messages = [n, n + 1].map((order) => ({
        data: { order, address: order % 3 === 0 ? {} : { zip: "10115" } },
      }));
      await Promise.all([sleep(200), service.silent || api.publish(topic, ...messages)]);
    }
  };
  const handle = async (delivery: any) => {
    await sleep(service.handlerMs ?? 20);
    const error = service.fail?.(typeof delivery.data === "string" ? JSON.parse(delivery.data) : delivery.data);
    await api.ack([delivery], error ? "retry" : "success", error ? { error } : {});
  };
  const consume = async () => {
    const handling: Promise<void>[] = [];
    while (!signal.aborted) {
      if (service.away) await sleep(100);
      else
        handling.push(...(await api.pull(topic, "g", { max: 20, waitMs: 1000, version: service.version })).map(handle));
    }
    await Promise.all(handling);
  };
  return Promise.all([publish(), consume()]);
}

test("five releases in real time each get their verdict, in words", async ({ page, api }) => {
  test.setTimeout(300_000);
  const services: Record<string, Service> = {
    gone: {},
    restarted: {},
    slower: {},
    silent: {},
    buggy: { version: "1.0" },
  };
  const stop = new AbortController();
  const topics = Object.keys(services);
  for (const topic of topics) await api.putGroup(topic, "g", { retryDelayMs: 3_600_000 });
  const running = topics.map((topic) => run(api, topic, services[topic]!, stop.signal));
  try {
    await page.goto("/");
    await sleep(25_000);
    const ids: Record<string, string> = {};
    for (const topic of topics)
      ids[topic] = (await api.post("/releases", { name: `${topic} 1.1`, topics: [topic] })).id;
    const { gone, restarted, slower, silent, buggy } = services as Record<
      "gone" | "restarted" | "slower" | "silent" | "buggy",
      Service
    >;
    [gone.away, restarted.away, slower.handlerMs, silent.silent] = [true, true, 6000, true];
    Object.assign(buggy, { version: "1.1", fail: (data: any) => !data.address.zip && "TypeError: zip is undefined" });
    setTimeout(() => Object.assign(restarted, { away: false }), 50_000);

    const attention = page.getByRole("region", { name: "Needs attention" });
    await expect(attention).toContainText(/fails \d+% since release buggy 1\.1, was 0%.*zip is undefined/, {
      timeout: 15_000,
    });
    const main = page.getByRole("main");
    const expectOnPage = async (topic: string, text: RegExp) => {
      await page.goto(`/releases/${ids[topic]}`);
      await expect(main).toContainText(text, { timeout: 90_000 });
    };
    await expectOnPage("restarted", /cannot be called healthy.*No consumer since/);
    await expectOnPage("buggy", /1 group is clearly worse.*of attempts fail since.*lack address\.zip/);
    await expectAccessible(page);
    await api.post("/releases", { name: "buggy 1.2", topics: ["buggy"] });
    Object.assign(buggy, { version: "1.2", fail: undefined });
    await expectOnPage("gone", /1 group is clearly worse.*No consumer since .*; [\d,]+ waiting, was \d\./);
    await expectOnPage("slower", /1 group is clearly worse.*Half of the attempts take/);
    await expectOnPage("silent", /1 group is clearly worse.*down to [\d.]+ messages a second/);
    await expectOnPage("restarted", /no group is clearly worse/);
    await page.goto("/topics/buggy/groups/g");
    await expect(page.getByRole("region", { name: "Episodes" })).toContainText(
      /Recovered after.*began with release buggy 1\.1.*fixed by buggy 1\.2/,
    );
  } finally {
    stop.abort();
    await Promise.all(running);
  }
});
