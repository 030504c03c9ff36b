import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkArguments, QUEUE_ARGUMENTS } from "../../broker/queues/topology/arguments.ts";
import { QUEUE_DEFAULTS } from "../../broker/queues/topology/rules.ts";
import { Checker } from "../../cli/config/checker.ts";
import { queueGroupDefaults } from "../../cli/config/defaults.ts";
import { argumentsSchema } from "../../cli/config/queue-arguments.ts";
import { readItems } from "../../cli/config/read-file.ts";
import { YamlFile } from "../../cli/config/yaml-file.ts";
import { QUEUE_TYPES } from "../../contract/amqp.ts";
import { argumentsFromJson } from "../../domain/amqp/arguments-json.ts";

const SHOP = readFileSync(new URL("shop.yaml", import.meta.url), "utf8");

function read(text: string | Buffer) {
  const checker = new Checker(new YamlFile(Buffer.from(text)));
  const items = [...readItems(checker).values()];
  checker.finish("f");
  return items;
}

const ofTopic = (lines: string) => `topics:\n  t:\n${lines.replace(/^/gm, "    ")}`;

test.each([
  ["with a byte order mark and CRLF", `\ufeff${SHOP.replaceAll("\n", "\r\n")}`],
  ["with CR alone", SHOP.replaceAll("\n", "\r")],
  ["between document markers, with spaces at the ends of lines", `---\n${SHOP.replaceAll("\n", "  \n")}\n...\n`],
])("a file saved %s reads the same", (_, text) => expect(read(text)).toEqual(read(SHOP)));

test("a value is read as what its setting takes", () => {
  const [topic, group] = read(
    ofTopic(
      'owner: 1.10\ngroups:\n  no: { leaseMs: 2 min, maxRetries: "5", maxLength: 10_000, paused: yes, jitter: .5 }',
    ),
  );
  expect(topic!.settings).toEqual({ owner: "1.10" });
  expect(group).toMatchObject({
    name: "no",
    settings: { leaseMs: 120_000, maxRetries: 5, maxLength: 10_000, paused: true, jitter: 0.5 },
  });
});

test.each([
  ["# nothing yet\n", 'line 1: The file has neither "topics"'],
  ["topic:\n  t:", 'line 1: Unknown field "topic"'],
  ["topics:\n  - t", 'line 1: "topics" must list names'],
  ["topics:\n\tt:", "line 2: Tabs are not allowed"],
  ["topics:\n  t:\n    owner:\u00a0a\n    keyPath: b", /line 3: .*no-break/],
  ["```yaml\ntopics:\n```", /line 1: .*Remove the lines/],
  ["x-a: &a 5\ntopics:\n  t: { <<: *a }", "Its anchors cannot be filled in"],
  ["topics:\n  t:\n  t:", 'line 3: "t" is given twice'],
  ["topics:\n  t:\n---\ntopics:", "line 3: A second document"],
  ["topics:\n  my topic:", 'line 2: The name "my topic" must be'],
  ["topics:\n  t: &a\n    groups: *a", "line 3: *a is inside its own anchor"],
  [ofTopic("groups:\n  g:\n    leaseMs: 30s\n    retries: 3"), 'line 6: Unknown field "retries"'],
  [ofTopic("groups:\n  g:\n    counts: {}"), 'line 5: Unknown field "counts"'],
  [ofTopic("groups:\n  g:\n    maxLength: 1,000"), 'line 5: "maxLength" must be a whole number'],
  [ofTopic("groups:\n  g: maxRetries:3"), "line 4: This must be settings"],
  [ofTopic("schedules:\n  s:\n    cron: */5 * * * *"), /line 5: .*must be in quotes/],
  [ofTopic("schedules:\n  s:\n    cron: 0 9 * *"), 'line 5: "cron" must have 5 fields'],
  [
    ofTopic("bindings:\n  - source: e\n    destination: q\n    routingKey: #"),
    'line 6: "routingKey" is empty. A # begins',
  ],
  [ofTopic("queues:\n  q:\n    arguments:\n      x-message-ttl: -1"), 'line 6: "x-message-ttl" must be a whole number'],
  [ofTopic("queues:\n  q: { type: quorum, durable: false }"), "line 4: A quorum queue must be durable"],
  [ofTopic("policies:\n  p: { pattern: a, definition: { overflow: drop } }"), 'line 4: "overflow" must be one of'],
  ["alertRules:\n  - kind: failure_rate\n    threshold: 5", 'line 3: "threshold" is a share'],
  ["alertRules:\n  - kind: backlog\n  - kind: backlog", "line 3: The alert rule backlog on all topics is given twice"],
  [ofTopic("groups:\n  a: { jitter: 2 }\n  b: { backoff: fast }"), /line 4: "jitter".*\nf, line 5: "backoff"/],
])("%j is refused by line", (text, fault) => expect(() => read(text)).toThrow(fault));

test("a file that is not UTF-8 is refused, with the cure", () => {
  expect(() => read(Buffer.from(`\ufeff${SHOP}`, "utf16le"))).toThrow("Save it as UTF-8");
});

test("a file's queue arguments are refused exactly when the broker would refuse them", () => {
  const values = [
    -1,
    0,
    1,
    2,
    3,
    256,
    1.5,
    1e12,
    { "@long": "9223372036854775807" },
    { "@double": "1" },
    true,
    "",
    "7D",
    "0s",
    "lazy",
    "drop-head",
    "at-most-once",
    "x".repeat(256),
  ];
  for (const type of QUEUE_TYPES) {
    const schema = argumentsSchema(type);
    for (const name of Object.keys(QUEUE_ARGUMENTS).filter((one) => one !== "x-queue-type")) {
      for (const value of values) {
        const table = { ...(name === "x-dead-letter-routing-key" && { "x-dead-letter-exchange": "" }), [name]: value };
        const check = expect(
          () => checkArguments(QUEUE_ARGUMENTS, "q", type, argumentsFromJson(table)),
          `${type} ${name} ${value}`,
        );
        (schema.safeParse(table).success ? check.not : check).toThrow();
      }
    }
  }
});

test("a queue's defaults are the broker's", () => {
  expect({ ...queueGroupDefaults({}), paused: false }).toEqual(QUEUE_DEFAULTS);
});
