import { everywhere, type RouteCase } from "../access/calls/case.ts";
import { unique } from "../support/broker.ts";

const nobody = () => ({ key: unique("nobody"), allTopics: true });

export const erasureCalls = {
  previewErasure: everywhere("admin", () => ({ body: nobody() })),
  createErasure: everywhere("admin", () => ({ body: nobody() })),
  listErasures: everywhere("admin"),
  getErasure: everywhere("admin", async (_, t) => ({ params: { id: (await t.post("/erasures", nobody())).id } })),
} satisfies Record<string, RouteCase>;
