"use server";

import type { Output } from "@/components/data/routes.ts";
import type { Outcome } from "@/contract/console-host.ts";
import { ORIGIN_HEADERS } from "@/contract/links.ts";
import { consoleHost, currentSession } from "../data/console-host.ts";

interface EditedCopy {
  id: string;
  group: string;
  /** In base64 if the original is bytes. */
  body: string;
}

/** Publishes a message again with another body, to one group, with the headers that tie the two together. */
export async function publishEditedCopy(
  { id, group, body }: EditedCopy,
  writeKey?: string,
): Promise<Outcome<Output<"publish">>> {
  const [host, session] = [consoleHost(), await currentSession()];
  const original = await host.call(session, "getMessage", {
    params: { id },
    query: { maxBodyBytes: 0, outputs: false },
  });
  if (!original.ok) return original;
  const { topic, binary, contentType, key, exchange, routingKey, orderKey, priority, fairKey } = original.value;
  const properties = original.value.properties && { ...original.value.properties, expiration: undefined };
  const { [ORIGIN_HEADERS.hops]: _hops, ...kept } = original.value.headers ?? {};
  const headers = {
    ...kept,
    [ORIGIN_HEADERS.id]: id,
    [ORIGIN_HEADERS.topic]: topic,
    [ORIGIN_HEADERS.group]: group,
    [ORIGIN_HEADERS.reason]: "edited",
  };
  const data = binary ? { dataBase64: body } : { data: body };
  return host.call(
    session,
    "publish",
    {
      params: { topic },
      body: {
        ...data,
        contentType,
        key,
        exchange,
        properties,
        routingKey,
        orderKey,
        priority,
        fairKey,
        headers,
        onlyGroups: [group],
      },
    },
    writeKey,
  );
}
