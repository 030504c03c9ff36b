import { expect, test, vi } from "vitest";
import { RecentMessages } from "../../broker/engine/messages/recent.ts";
import { newDelivery } from "../../domain/delivery.ts";

const inState = (id, state, groupId = 1) => state && { ...newDelivery(groupId, id, 1, 3078), state };

/** Commits a message, with a delivery in each of these states. */
function store(recent, id, ...states) {
  const message = { id, topicId: 1, publishedAt: 1, key: null, fields: null, size: 1, responseBytes: 3078, body: "x" };
  recent.follow({
    messages: new Map([[id, { message, groupsLeft: states.length }]]),
    moves: states.map((state, index) => ({ before: null, after: inState(id, state, index + 1) })),
  });
}

function move(recent, id, from, to) {
  recent.follow({ messages: new Map(), moves: [{ before: inState(id, from), after: inState(id, to) }] });
}

/** Another message waits in it throughout, since the last one is never dropped. */
function newRecent() {
  const recent = new RecentMessages({ onServerChange() {} });
  store(recent, 9999, "pending");
  return recent;
}

test.each(["succeeded", "dead", "cancelled", null])("a message is kept through its retries, until it is %s", (end) => {
  const recent = newRecent();
  store(recent, 1, "pending");
  move(recent, 1, "pending", "processing");
  move(recent, 1, "processing", "retrying");
  expect(recent.get(1)?.id).toBe(1);
  move(recent, 1, "retrying", end);
  expect(recent.get(1)).toBeUndefined();
});

test("a message is kept until the last of its groups has finished it, and each counts once", () => {
  const recent = newRecent();
  store(recent, 1, "succeeded", "processing", "pending");
  move(recent, 1, "processing", "succeeded");
  move(recent, 1, "succeeded", null);
  expect(recent.get(1)?.id).toBe(1);
  move(recent, 1, "pending", "succeeded");
  expect(recent.get(1)).toBeUndefined();
});

test("a message that every group got by hand-off is not kept", () => {
  const recent = newRecent();
  store(recent, 1, "processing", "succeeded");
  expect(recent.get(1)).toBeUndefined();
});

test("after a backlog, a message that passes alone does not pay for the backlog's size", () => {
  const recent = newRecent();
  const backlog = Array.from({ length: 1000 }, (_, index) => index + 1);
  for (const id of backlog) store(recent, id, "pending");
  for (const id of [...backlog, 9999]) move(recent, id, "pending", "succeeded");
  const fill = vi.spyOn(Array.prototype, "fill");
  store(recent, 1001, "pending");
  const kept = recent.get(1001);
  move(recent, 1001, "pending", "succeeded");
  const wiped = fill.mock.contexts.map(({ length }) => length);
  fill.mockRestore();
  expect(kept?.id).toBe(1001);
  expect(wiped).toEqual([]);
  expect(recent.get(1001)).toBeUndefined();
});
