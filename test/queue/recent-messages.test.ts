import { expect, test, vi } from "vitest";
import { RecentMessages } from "../../broker/engine/messages/recent.ts";

function keep(recent, id, pullsLeft = 1) {
  const message = { id, topicId: 1, publishedAt: 1, key: null, fields: null, size: 1, responseBytes: 3078, body: "x" };
  recent.keep([{ message, pullsLeft }]);
}

const newRecent = () => new RecentMessages({ onServerChange() {} });

test("a message is kept until each of its groups has pulled it", () => {
  const recent = newRecent();
  keep(recent, 1, 2);
  keep(recent, 2);
  expect([recent.take(1)?.id, recent.take(1)?.id, recent.take(1)?.id]).toEqual([1, 1, undefined]);
});

test("after a backlog, a message that passes alone does not pay for the backlog's size", () => {
  const recent = newRecent();
  const backlog = Array.from({ length: 1000 }, (_, index) => index + 1);
  for (const id of backlog) keep(recent, id);
  expect(backlog.map((id) => recent.take(id)?.id)).toEqual(backlog);
  const fill = vi.spyOn(Array.prototype, "fill");
  keep(recent, 1001);
  const taken = recent.take(1001);
  const wiped = fill.mock.contexts.map(({ length }) => length);
  fill.mockRestore();
  expect(taken?.id).toBe(1001);
  expect(wiped).toEqual([]);
  expect(recent.take(1001)).toBeUndefined();
});
