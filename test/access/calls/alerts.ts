import { eventually, type TestBroker, unique } from "../../support/broker.ts";

import { everywhere, leased, onOwn, type RouteCase } from "./case.ts";

async function newChannel(t: TestBroker, url: string) {
  const name = unique("channel");
  await t.put(`/alerts/channels/${name}`, { target: { kind: "slack", url } });
  return { params: { name } };
}

async function newRule(t: TestBroker) {
  return { params: { id: (await t.post("/alerts/rules", { kind: "backlog", topic: unique() })).id } };
}

export const alertsCalls = {
  listChannels: everywhere("admin"),
  putChannel: everywhere("admin", (_w, _t, url) => ({
    params: { name: unique("channel") },
    body: { target: { kind: "slack", url } },
  })),
  deleteChannel: everywhere("admin", (_, t, url) => newChannel(t, url)),
  testChannel: everywhere("admin", (_, t, url) => newChannel(t, url)),
  listRules: everywhere("admin"),
  createRule: everywhere("admin", () => ({ body: { kind: "backlog", topic: unique() } })),
  putRule: everywhere("admin", async (_, t) => ({ ...(await newRule(t)), body: { threshold: 5 } })),
  deleteRule: everywhere("admin", (_, t) => newRule(t)),
  listIncidents: onOwn("read"),
  listNotices: everywhere("admin"),
  resendNotice: everywhere("admin", async (w, t, url) => {
    await newChannel(t, url);
    const { params, receipt } = await leased(w, t);
    await t.ack([{ ...params, receipt }], "dead");
    await t.advance(10_000, "alert-rules");
    return { params: { id: (await eventually(async () => (await t.get("/alerts/notices")).notices[0])).id } };
  }),
} satisfies Record<string, RouteCase>;
