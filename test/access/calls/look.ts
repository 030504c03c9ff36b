import { message, onOwn, onTopic, type RouteCase } from "./case.ts";

export const lookCalls = {
  search: onOwn("read", (w) => ({ query: { q: w.key } })),
  getMessage: onTopic("read", message),
  getMessageTree: onTopic("read", message),
  listSearchFields: onTopic("read", ({ topic }) => ({ params: { topic } })),
  listErrorTexts: onTopic("read", ({ topic, fingerprint }) => ({ params: { topic, fingerprint } })),
  getErrorTraits: onTopic("read", ({ topic, fingerprint }) => ({ params: { topic, fingerprint } })),
  getMessageBody: onTopic("read", message),
  findMessages: onOwn("read", () => ({ query: { key: "common-key" } })),
  listDeliveries: onOwn("read"),
  exportDeliveries: onOwn("read"),
  listErrors: onOwn("read"),
  putErrorNote: onTopic("operate", ({ topic, fingerprint }) => ({
    params: { topic, fingerprint },
    body: { status: "investigating" },
  })),
  createOperation: onTopic("operate", (w) => ({
    body: { action: "retry", filter: { topic: w.topic, key: "absent" }, start: true },
  })),
  listOperations: onOwn("read"),
  getOperation: onTopic("read", (w) => ({ params: { id: w.operationId } })),
  startOperation: onTopic("operate", async (w) => ({ params: { id: await w.operation(false) } })),
  putOperationRate: onTopic("operate", async (w) => ({
    params: { id: await w.operation(false) },
    body: { ratePerSecond: 1 },
  })),
  pauseOperation: onTopic("operate", async (w) => ({ params: { id: await w.operation(true) } })),
  cancelOperation: onTopic("operate", async (w) => ({ params: { id: await w.operation(true) } })),
} satisfies Record<string, RouteCase>;
