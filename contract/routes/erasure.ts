import { z } from "zod";
import { Erasure, ErasurePreview, NewErasure, PreviewRequest } from "../erasure.ts";
import type { Routes } from "../route.ts";
import { IdParams, idPageFields, NextCursor } from "../values.ts";

export const erasureRoutes = {
  previewErasure: {
    method: "POST",
    path: "/erasures/preview",
    summary: "Count what an erasure would remove. It is a POST to keep the value out of URLs.",
    body: PreviewRequest,
    response: ErasurePreview,
  },
  createErasure: {
    method: "POST",
    path: "/erasures",
    summary: "Begin to remove every trace of the messages with a key or a field's value. It cannot be undone.",
    status: 201,
    body: NewErasure,
    response: Erasure,
  },
  listErasures: {
    method: "GET",
    path: "/erasures",
    summary: "List erasures, newest first.",
    query: z.strictObject(idPageFields),
    response: z.object({ erasures: z.array(Erasure), nextCursor: NextCursor }),
  },
  getErasure: {
    method: "GET",
    path: "/erasures/{id}",
    summary: "Read an erasure's progress.",
    params: IdParams,
    response: Erasure,
  },
} satisfies Routes;
