import { createErasure, getErasure, listErasures } from "../../broker/erasure/erasures.ts";
import { previewErasure } from "../../broker/erasure/preview.ts";
import type { erasureRoutes } from "../../contract/routes/erasure.ts";
import type { Handlers } from "../handler.ts";

export const erasureHandlers: Handlers<typeof erasureRoutes> = {
  previewErasure: ({ broker, actor }, { body }) => previewErasure(broker, actor, body),
  createErasure: ({ broker, actor }, { body }) => createErasure(broker, actor, body),
  listErasures: ({ broker, actor }, { query }) => listErasures(broker, actor, query),
  getErasure: ({ broker, actor }, { params }) => getErasure(broker, actor, params.id),
};
