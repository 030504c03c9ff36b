import { expect } from "vitest";
import { type httpApi, TOKEN, unique } from "../support/broker.ts";

export const DONE = { code: 200, msg: null, data: null };

/** The requests of XXL-MQ's client, one at a time. */
export function xxlCalls(broker: ReturnType<typeof httpApi>) {
  async function call(
    name: string,
    body: unknown,
    { url = broker.url, token = TOKEN, header = "XXL-MQ-ACCESS-TOKEN" } = {},
  ) {
    const response = await fetch(`${url}/openapi${name && `/${name}`}`, {
      method: "POST",
      headers: { [header]: token },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    expect(response.status).toBe(200);
    return (await response.json()) as any;
  }

  function instance(topic: string, { batchsize = 100, appname = "stock" } = {}) {
    const self = { appname, instanceUuid: unique("instance"), topicList: [topic], batchsize };
    const answer = (messages: any[], result: object, options?: object) =>
      call("consume", { messageList: messages.map((message) => ({ ...message, ...result })) }, options);
    return {
      self,
      pull: async (options?: object) => (await call("pullAndLock", self, options)).data as any[],
      report: (messages: any[], status: number, consumeLog = "", options?: object) =>
        answer(messages, { status, consumeLog, consumeInstanceUuid: self.instanceUuid }, options),
      handBack: (messages: any[], options?: object) => answer(messages, { status: 0 }, options),
    };
  }

  return {
    call,
    instance,
    produce: (topic: string, ...bodies: string[]) =>
      call("produce", {
        messageList: bodies.map((data) => ({ id: 0, topic, data, bizId: 0, effectTime: Date.now(), status: 0 })),
      }),
    deliveryOf: async ({ id }: any) => (await broker.get(`/messages/${id}`)).deliveries[0],
  };
}
