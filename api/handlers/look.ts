import { Readable } from "node:stream";
import { listErrorTexts } from "../../broker/causes/error-texts.ts";
import { listErrors, putErrorNote } from "../../broker/causes/errors.ts";
import { getTraits } from "../../broker/causes/traits/traits.ts";
import { exportDeliveries } from "../../broker/search/export.ts";
import { listSearchFields } from "../../broker/search/fill-index.ts";
import { findMessages } from "../../broker/search/find-messages.ts";
import { listDeliveries } from "../../broker/search/list.ts";
import { search } from "../../broker/search/search.ts";
import { getMessage, getMessageBody } from "../../broker/search/trace.ts";
import { getMessageTree } from "../../broker/search/tree.ts";
import type { lookRoutes } from "../../contract/routes/look.ts";
import { withExactOutputs } from "../exact-outputs.ts";
import { Download, type Handlers } from "../handler.ts";

const EXPORT_TYPES = { jsonl: "application/x-ndjson; charset=utf-8", csv: "text/csv; charset=utf-8" };

function attachment(content: Readable | Buffer, type: string, name: string): Download {
  return new Download(content, { "content-type": type, "content-disposition": `attachment; filename="${name}"` });
}

export const lookHandlers: Handlers<typeof lookRoutes> = {
  search: ({ broker, actor }, { query }) => search(broker, actor, query.q),
  getMessage: async ({ broker, actor, onHangUp }, { params, query }) =>
    withExactOutputs(await getMessage(broker, actor, params.id, query, onHangUp)),
  getMessageTree: ({ broker, actor }, { params }) => getMessageTree(broker, actor, params.id),
  // Never under the publisher's content type: a browser would run HTML as the console's own page.
  getMessageBody: async ({ broker, actor }, { params }) =>
    attachment(await getMessageBody(broker, actor, params.id), "application/octet-stream", `message-${params.id}`),
  findMessages: ({ broker, actor }, { query }) => findMessages(broker, actor, query),
  listSearchFields: ({ broker, actor }, { params }) => listSearchFields(broker, actor, params.topic),
  listDeliveries: ({ broker, actor }, { query }) => listDeliveries(broker, actor, query),
  exportDeliveries: async ({ broker, actor, onHangUp }, { query }) => {
    const text = Readable.from(await exportDeliveries(broker, actor, query), { highWaterMark: 1 });
    // A revoked token counts too. The transfer breaks off, so that the part is not taken for the whole.
    onHangUp(() => text.destroy());
    return attachment(text, EXPORT_TYPES[query.format], `messages.${query.format}`);
  },
  listErrors: ({ broker, actor }, { query }) => listErrors(broker, actor, query),
  listErrorTexts: ({ broker, actor }, { params: { topic, fingerprint }, query }) =>
    listErrorTexts(broker, actor, { ...query, topic, error: fingerprint }),
  getErrorTraits: ({ broker, actor }, { params, query }) => getTraits(broker, actor, { ...params, ...query }),
  putErrorNote: ({ broker, actor }, { params, body }) => putErrorNote(broker, actor, params, body),
};
