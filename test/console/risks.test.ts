import { expect, test } from "vitest";
import { groupRisks, patternRisks, topicRisks } from "../../components/configure/risks.ts";
import { FORMATS } from "../../components/text/format.ts";
import { GROUP_DEFAULTS } from "../../contract/groups.ts";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import { TOPIC_DEFAULTS } from "../../contract/topics.ts";
import { zeroCounts } from "../../domain/counts.ts";

const texts = (risks: { text: string }[]) => risks.map(({ text }) => text);

test.each([
  ["order*", ["wildcardInWord"]],
  ["order.paid#", ["wildcardInWord"]],
  ["order.**", ["wildcardInWord"]],
  ["order.＊", ["wildcardInWord"]],
  ["a,b", ["several"]],
  ["订单，退款", ["several"]],
  ["a.* b.*", ["several"]],
  ["a|b", ["several"]],
  ...["order.>", "order.+", '"order.paid"', "order。paid"].map((one) => [one, ["foreignSyntax"]] as [string, string[]]),
  ["order.", ["emptyWord"]],
  ...["order.*.eu", "#", "订单.已付", ""].map((pattern) => [pattern, []] as [string, string[]]),
])("the pattern %j is warned of as %j", (pattern, expected) => {
  expect(texts(patternRisks([pattern]))).toEqual(expected);
});

const idle = { ...GROUP_DEFAULTS, topic: "orders", counts: zeroCounts(), oldestPendingMs: 0 };
const GROUPS_OF: Record<string, object[]> = { parked: [idle], again: [{ ...idle, deadLetter: { topic: "orders" } }] };
const behind = { ...idle, counts: { ...zeroCounts(), pending: 50 }, oldestPendingMs: HOUR_MS };

test.each([
  [behind, { expiresAfterMs: 1000 }, ["idleDeletion"]],
  [idle, { expiresAfterMs: 1000, maxLength: 10, ttlMs: 60_000 }, []],
  [idle, { ttlMs: 1000 }, ["ttlBeforeRetry"]],
  [idle, { ttlMs: 1000, maxRetries: 0 }, []],
  [{ ...idle, ttlMs: 1000, retryDelayMs: 0 }, { retryDelayMs: null }, ["ttlBeforeRetry"]],
  [idle, { deadLetter: { topic: "again" } }, ["forwardsBack"]],
  [behind, { maxLength: 10 }, ["overflowKills"]],
  [{ ...behind, maxLength: 10 }, { overflow: "reject" }, ["overflowRefuses"]],
  [behind, { ttlMs: 60_000 }, ["shortTtl"]],
  [idle, { deadLetter: { topic: "orders" } }, ["ownTopic"]],
  [idle, { deadLetter: { topic: "typo" } }, ["unreadTopic"]],
  [idle, { deadLetter: { topic: "parked" } }, []],
  [idle, { maxRetryDelayMs: 1000 }, ["firstRetry"]],
  [{ ...idle, retryDelayMs: DAY_MS, maxRetryDelayMs: DAY_MS }, { maxRetryDelayMs: null }, ["firstRetry"]],
  [idle, { retryDelayMs: DAY_MS, backoff: "levels" }, []],
  [{ ...behind, retryDelayMs: DAY_MS, expiresAfterMs: 1000, maxLength: 1 }, { jitter: 0 }, []],
])("a change to a group is warned of only for what it brings about: %#", (group, change, expected) => {
  const targetGroups = GROUPS_OF[(change as any).deadLetter?.topic] ?? [];
  expect(texts(groupRisks(group as never, change as never, FORMATS.en, targetGroups as never))).toEqual(expected);
});

test.each([
  [{ keyPath: "$.order.id" }, ["keyPathSyntax"]],
  [{ keyPath: "data.order.id" }, ["keyPathSyntax"]],
  [{ keyPath: "items.0.sku" }, []],
  [{ deleteAfterMs: HOUR_MS }, ["deletesArchive"]],
  [{ deleteAfterMs: 20 * DAY_MS }, []],
  [{ stream: { maxBytes: 10 } }, ["trimsStream"]],
  [{ stream: { maxAgeMs: HOUR_MS } }, ["trimsStream"]],
  [{ stream: { maxBytes: 5000, maxAgeMs: 20 * DAY_MS } }, []],
])("a change to a topic is warned of if it deletes something at once or finds no key: %j", (change, expected) => {
  const topic = {
    ...TOPIC_DEFAULTS,
    stream: { partitions: 1 },
    createdAt: new Date(Date.now() - 10 * DAY_MS).toJSON(),
  };
  expect(texts(topicRisks(topic as never, change, FORMATS.en, 1000))).toEqual(expected);
});
