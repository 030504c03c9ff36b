import { RIGHTS } from "../../../contract/rights.ts";
import { unique } from "../../support/broker.ts";
import { PASSWORD } from "../support.ts";
import type { World } from "../world.ts";

import { everywhere, onOwn, onTopic, type RouteCase } from "./case.ts";

const newUser = ({ topic, mark }: World) => ({ name: unique(mark), password: PASSWORD, topics: [topic] });
const newToken = ({ topic, mark }: World) => ({ name: unique(mark), scopes: ["read"], topics: [topic] });

export const accessCalls = {
  getMe: onOwn(RIGHTS),
  changePassword: onOwn(RIGHTS, () => ({ body: { currentPassword: PASSWORD, newPassword: PASSWORD } })),
  listUsers: onOwn("admin"),
  createUser: onTopic("admin", (w) => ({ body: newUser(w) })),
  putUser: onTopic("admin", async (w, t) => ({
    params: { name: (await t.post("/users", newUser(w))).name },
    body: { role: "operator" },
  })),
  deleteUser: onTopic("admin", async (w, t) => ({ params: { name: (await t.post("/users", newUser(w))).name } })),
  listTokens: onOwn("admin"),
  createToken: onTopic("admin", (w) => ({ body: newToken(w) })),
  revokeToken: onTopic("admin", async (w, t) => ({ params: { id: (await t.post("/tokens", newToken(w))).id } })),
  listAudit: onOwn("admin", () => ({ query: { limit: 1000 } })),
  getHealth: everywhere("admin"),
} satisfies Record<string, RouteCase>;
